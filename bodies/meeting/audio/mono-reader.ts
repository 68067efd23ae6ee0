import { type FileHandle, open } from 'node:fs/promises';
import { readLayout, type WavLayout } from './wav.ts';

/** One read returns at most this many frames. */
export const blockFrames = 2 ** 16;

/** Reads a WAV file as one channel, a block at a time, always into the same memory. */
export class MonoReader {
  readonly layout: WavLayout;
  readonly #file: FileHandle;
  readonly #bytes: DataView;
  readonly #samples = new Float32Array(blockFrames);

  static async open(path: string, subject: string): Promise<MonoReader> {
    const file = await open(path);
    try {
      return new MonoReader(file, await readLayout(file, subject));
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  private constructor(file: FileHandle, layout: WavLayout) {
    this.layout = layout;
    this.#file = file;
    this.#bytes = new DataView(new ArrayBuffer(blockFrames * layout.channels * layout.sampleBytes));
  }

  /**
   * Returns the mean of the channels from this frame on. The block is shorter at the end, and the next read overwrites
   * it.
   */
  async read(first: number, count = blockFrames): Promise<Float32Array> {
    const { channels, sampleBytes, readSample, offset, frames } = this.layout;
    const [bytes, frameBytes] = [this.#bytes, channels * sampleBytes];
    const wanted = Math.max(0, Math.min(count, frames - first));
    const { bytesRead } = await this.#file.read(bytes, 0, wanted * frameBytes, offset + first * frameBytes);
    const samples = this.#samples.subarray(0, Math.floor(bytesRead / frameBytes));
    for (let frame = 0, at = 0; frame < samples.length; frame++) {
      let sum = 0;
      for (let channel = 0; channel < channels; channel++, at += sampleBytes) sum += readSample(bytes, at);
      samples[frame] = sum / channels;
    }
    return samples;
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}
