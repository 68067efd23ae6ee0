// ONNX models with the shapes and metadata that sherpa-onnx asks for, and no training. They know tones, not speech:
// the segmentation tells a quiet one from a loud one, and the embedding is the mean spectrum.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

type Value = number | string | Buffer;

const varint = (n: number): number[] => (n < 128 ? [n] : [(n % 128) + 128, ...varint(n >> 7)]);

/** A protobuf message, by the field numbers of onnx.proto. */
function message(fields: Record<number, Value | Value[]>): Buffer {
  const encode = (number: number, value: Value) =>
    typeof value === 'number'
      ? [...varint(number * 8), ...varint(value)]
      : [...varint(number * 8 + 2), ...varint(Buffer.byteLength(value)), ...Buffer.from(value)];
  return Buffer.from(
    Object.entries(fields).flatMap(([number, values]) => [values].flat().flatMap((value) => encode(+number, value))),
  );
}

const attribute = ([name, value]) =>
  message(Array.isArray(value) ? { 1: name, 8: value, 20: 7 } : { 1: name, 3: value, 20: 2 });
const floats = (name: string) => message({ 1: name, 2: message({ 1: message({ 1: 1 }) }) });

/** Each layer takes the output of the one before, and perhaps a row of weights. */
function model(layers: { op: string; row?: number[]; [attribute: string]: unknown }[], metadata: object): Buffer {
  const nodes = layers.map(({ op, row, ...attributes }, at) =>
    message({
      1: row ? [`x${at}`, `w${at}`] : `x${at}`,
      2: `x${at + 1}`,
      4: op,
      5: Object.entries(attributes).map(attribute),
    }),
  );
  const weights = layers.flatMap(({ row }, at) =>
    row ? message({ 1: row.length, 2: 1, 8: `w${at}`, 9: Buffer.from(Float32Array.from(row).buffer) }) : [],
  );
  return message({
    1: 8,
    7: message({ 1: nodes, 2: 'toy', 5: weights, 11: floats('x0'), 12: floats(`x${layers.length}`) }),
    8: message({ 2: 13 }),
    14: Object.entries(metadata).map(([key, value]) => message({ 1: key, 2: String(value) })),
  });
}

export const loudness = { quiet: 0.2, loud: 0.6 };

export function writeToyModels(folder: string) {
  const frame = 160;
  // A frame's class is the nearest of these to its mean magnitude, which for a sine is 2/π of its peak.
  const means = [0, loudness.quiet, loudness.loud].map((peak) => (2 * peak) / Math.PI);
  const segmentation = model(
    [
      { op: 'Abs' },
      { op: 'AveragePool', kernel_shape: [frame], strides: [frame] },
      { op: 'Transpose', perm: [0, 2, 1] },
      { op: 'Mul', row: means.map((mean) => 2 * mean) },
      { op: 'Sub', row: means.map((mean) => mean ** 2) },
    ],
    {
      ...{ sample_rate: 16_000, window_size: 80_000, receptive_field_size: frame, receptive_field_shift: frame },
      ...{ num_speakers: 2, powerset_max_classes: 1, num_classes: 3 },
    },
  );
  const embedding = model([{ op: 'Exp' }, { op: 'ReduceMean', axes: [1], keepdims: 0 }], {
    ...{ framework: 'wespeaker', language: 'none', output_dim: 80, sample_rate: 16_000, normalize_samples: 1 },
  });
  const paths = {
    segmentationModel: join(folder, 'segmentation.onnx'),
    embeddingModel: join(folder, 'embedding.onnx'),
  };
  writeFileSync(paths.segmentationModel, segmentation);
  writeFileSync(paths.embeddingModel, embedding);
  return paths;
}
