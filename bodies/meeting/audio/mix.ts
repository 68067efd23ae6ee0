import { blockFrames, type MonoReader } from './mono-reader.ts';
import { monoHeader } from './wav.ts';

/** A block is a little shorter than a reader's, because interpolation needs the frames on either side. */
const framesAtOnce = blockFrames - 4;

/**
 * Yields a 16-bit mono WAV file that sums the sources, at the highest of their rates and as long as the longest.
 * Each piece overwrites the one before, so write it out before asking for the next.
 */
export async function* mix(sources: readonly MonoReader[]): AsyncGenerator<Uint8Array> {
  const layouts = sources.map(({ layout }) => layout);
  const rate = Math.max(...layouts.map(({ sampleRate }) => sampleRate));
  const total = Math.max(...layouts.map(({ frames, sampleRate }) => Math.ceil((frames * rate) / sampleRate)));
  yield monoHeader(rate, total);

  const sums = new Float32Array(framesAtOnce);
  const bytes = new DataView(new ArrayBuffer(framesAtOnce * 2));
  for (let first = 0; first < total; first += framesAtOnce) {
    const block = sums.subarray(0, Math.min(framesAtOnce, total - first)).fill(0);
    for (const source of sources) await addTo(block, first, rate, source);
    // People seldom speak at once, so the sum is clipped. A mean would halve everyone's volume.
    for (let frame = 0; frame < block.length; frame++) {
      const sample = Math.floor((block[frame] as number) * 2 ** 15 + 0.5);
      bytes.setInt16(frame * 2, Math.max(-(2 ** 15), Math.min(2 ** 15 - 1, sample)), true);
    }
    yield new Uint8Array(bytes.buffer, 0, block.length * 2);
  }
}

/** Adds the source to a block that starts at the frame `first` of the mix, interpolating if its rate is lower. */
async function addTo(block: Float32Array, first: number, rate: number, source: MonoReader): Promise<void> {
  const step = source.layout.sampleRate / rate;
  const exactStart = (first * source.layout.sampleRate) / rate;
  const start = Math.floor(exactStart);
  const samples = await source.read(start, Math.ceil(block.length * step) + 2);
  const last = samples.length - 1;
  for (let frame = 0; frame < block.length; frame++) {
    const position = exactStart - start + frame * step;
    const index = Math.floor(position);
    if (index > last) return;
    const before = samples[index] as number;
    const after = samples[Math.min(index + 1, last)] as number;
    block[frame] = (block[frame] as number) + before + (after - before) * (position - index);
  }
}
