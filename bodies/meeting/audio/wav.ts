// Libraries for WAV hold the whole file in memory, and an hour of it is hundreds of megabytes.
import type { FileHandle } from 'node:fs/promises';
import { RunchartError } from '../../plugin-api.ts';

/** Describes how a file's samples are laid out. A frame is one sample of each of its channels. */
export interface WavLayout {
  sampleRate: number;
  channels: number;
  sampleBytes: number;
  /** Returns a number from -1 to 1. */
  readSample(bytes: DataView, at: number): number;
  /** The first frame starts at this byte of the file. */
  offset: number;
  frames: number;
}

type Format = Omit<WavLayout, 'offset' | 'frames'>;

const codes = { pcm: 1, float: 3, extensible: 0xfffe };
const rates = { min: 4000, max: 384_000 };
const maxChannels = 32;
const maxChunks = 1000;
/**
 * A recorder that writes to a pipe cannot go back to fill in the length. It leaves 0, or a number at least this large.
 */
const openEnded = 0x7fff0000;

/** The readers are keyed by format code and bits per sample. */
const sampleReaders: Record<string, WavLayout['readSample']> = {
  [`${codes.pcm} 8`]: (bytes, at) => bytes.getUint8(at) / 2 ** 7 - 1,
  [`${codes.pcm} 16`]: (bytes, at) => bytes.getInt16(at, true) / 2 ** 15,
  [`${codes.pcm} 24`]: (bytes, at) => ((bytes.getInt8(at + 2) << 16) | bytes.getUint16(at, true)) / 2 ** 23,
  [`${codes.pcm} 32`]: (bytes, at) => bytes.getInt32(at, true) / 2 ** 31,
  [`${codes.float} 32`]: (bytes, at) => inRange(bytes.getFloat32(at, true)),
  [`${codes.float} 64`]: (bytes, at) => inRange(bytes.getFloat64(at, true)),
};

const inRange = (sample: number): number => Math.max(-1, Math.min(1, sample)) || 0;

/** Throws an `invalid-input` error, which starts with `subject`, unless it is a WAV file that can be read. */
export async function readLayout(file: FileHandle, subject: string): Promise<WavLayout> {
  const refuse = (reason: string): never => {
    throw new RunchartError('invalid-input', `${subject} is not a usable WAV file: ${reason}`);
  };
  const bytesAt = async (position: number, length: number): Promise<Buffer> => {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  };
  const { size } = await file.stat();
  if (!/^RIFF.{4}WAVE$/s.test((await bytesAt(0, 12)).toString('latin1')))
    refuse('it does not start with RIFF and WAVE');

  let format: Format | undefined;
  for (let at = 12, chunks = 0; at + 8 <= size && chunks < maxChunks; chunks++) {
    const head = await bytesAt(at, 8);
    const [name, length, offset] = [head.toString('latin1', 0, 4), head.readUInt32LE(4), at + 8];
    if (name === 'fmt ') format = readFormat(await bytesAt(offset, Math.min(length, 40)), refuse);
    if (name === 'data') {
      if (!format) return refuse('it has no "fmt " chunk before its samples');
      const left = size - offset;
      if (length > left && length < openEnded) refuse(`it is cut short, with ${left} of ${length} bytes of samples`);
      const frames = Math.floor(Math.min(length || left, left) / (format.channels * format.sampleBytes));
      return frames > 0 ? { ...format, offset, frames } : refuse('it has no samples');
    }
    at = offset + length + (length % 2);
  }
  return refuse('it has no "data" chunk');
}

function readFormat(chunk: Buffer, refuse: (reason: string) => never): Format {
  if (chunk.length < 16) refuse('its "fmt " chunk is cut short');
  const isExtensible = chunk.readUInt16LE(0) === codes.extensible && chunk.length === 40;
  const code = chunk.readUInt16LE(isExtensible ? 24 : 0);
  const [channels, sampleRate] = [chunk.readUInt16LE(2), chunk.readUInt32LE(4)];
  const [frameBytes, bits] = [chunk.readUInt16LE(12), chunk.readUInt16LE(14)];
  const readSample =
    sampleReaders[`${code} ${bits}`] ??
    refuse(`its encoding is format ${code} with ${bits} bits. Send PCM of 8, 16, 24 or 32 bits, or floating point`);
  if (channels < 1 || channels > maxChannels) refuse(`it has ${channels} channels, not 1 to ${maxChannels}`);
  if (sampleRate < rates.min || sampleRate > rates.max) {
    refuse(`its sample rate is ${sampleRate} Hz, not ${rates.min} to ${rates.max}`);
  }
  if (frameBytes !== (channels * bits) / 8) refuse(`${channels} samples of ${bits} bits are not ${frameBytes} bytes`);
  return { sampleRate, channels, sampleBytes: bits / 8, readSample };
}

/** Returns the header of a file with this many samples of 16-bit mono PCM. */
export function monoHeader(sampleRate: number, frames: number): Buffer {
  const header = Buffer.alloc(44);
  const riffBytes = header.length - 8 + frames * 2;
  if (riffBytes >= 2 ** 32) throw new RunchartError('limit', 'The mix would be over the limit of a WAV file, 4 GiB');
  header.write('RIFF', 0);
  header.writeUInt32LE(riffBytes, 4);
  header.write('WAVEfmt ', 8);
  header.writeUInt32LE(16, 16);
  header.writeUInt16LE(codes.pcm, 20);
  header.writeUInt16LE(1, 22);
  header.writeUInt32LE(sampleRate, 24);
  header.writeUInt32LE(sampleRate * 2, 28);
  header.writeUInt16LE(2, 32);
  header.writeUInt16LE(16, 34);
  header.write('data', 36);
  header.writeUInt32LE(frames * 2, 40);
  return header;
}
