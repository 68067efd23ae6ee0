import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { z } from 'zod';
import type { BodyContext } from '../../plugin-api.ts';
import { environmentOf, OutputTail, RunchartError, runProcess } from '../../plugin-api.ts';
import { blockFrames, type MonoReader } from '../audio/mono-reader.ts';
import type { DiarizationOptions } from '../methods.ts';
import { type SherpaJob, type SherpaResult, sherpaProgram } from './sherpa-program.ts';

/** Relative paths start at `folder`, or else at the current one. */
export function diarizationSchema(folder = '.'): z.ZodType<DiarizationOptions> {
  const path = z
    .string()
    .min(1)
    .transform((given) => resolve(folder, given));
  return z.strictObject({
    segmentationModel: path,
    embeddingModel: path,
    threshold: z.number().gt(0).max(2).optional(),
  });
}

const source = `(${sherpaProgram})(require, JSON.parse(process.argv[1]))
  .then((result) => console.log(JSON.stringify(result)), (error) => { console.error(error.message); process.exit(1); })`;

/** Diarizing runs in a child process, because it takes minutes without yielding and a wrong model file crashes it. */
export async function diarize(ctx: BodyContext, options: DiarizationOptions, audio: MonoReader): Promise<SherpaResult> {
  for (const option of ['segmentationModel', 'embeddingModel'] as const) {
    if (statSync(options[option], { throwIfNoEntry: false })?.isFile()) continue;
    throw new RunchartError('not-found', `There is no file ${options[option]}, which diarization.${option} names`);
  }
  const { sampleRate, frames } = audio.layout;
  const job: SherpaJob = { ...options, threshold: options.threshold ?? 0.5, entry: findSherpa(), sampleRate, frames };

  let printed = '';
  const complaints = new OutputTail([]);
  const unreadable = new AbortController();
  const samples = Readable.from(floatsOf(audio), { objectMode: false }).on('error', (error) => unreadable.abort(error));
  const { exitCode, killedBy } = await runProcess({
    program: process.execPath,
    args: ['--input-type=commonjs', '--eval', source, JSON.stringify(job)],
    cwd: ctx.home,
    env: environmentOf(ctx, {}).variables,
    input: (stdin) => samples.pipe(stdin),
    signal: AbortSignal.any([ctx.signal, unreadable.signal]),
    onOutput(text, stream) {
      if (stream === 'stdout') printed += text;
      else complaints.add(text);
    },
  }).finally(() => samples.destroy());
  if (exitCode === 0) return JSON.parse(printed.trimEnd().split('\n').at(-1) ?? '');

  const end = killedBy ? `was killed by ${killedBy}` : `exited with code ${exitCode}`;
  const models = `${options.segmentationModel} is a pyannote segmentation model and ${options.embeddingModel} a speaker-embedding model`;
  throw new Error(`sherpa-onnx ${end}. Check that ${models}. ${complaints.text()}`.trim());
}

function findSherpa(): string {
  try {
    return createRequire(import.meta.url).resolve('sherpa-onnx-node');
  } catch (cause) {
    const message = 'Diarization needs the optional package sherpa-onnx-node. Install it beside runchart';
    throw new RunchartError('not-found', message, { cause });
  }
}

async function* floatsOf(audio: MonoReader): AsyncGenerator<Buffer> {
  for (let first = 0; first < audio.layout.frames; first += blockFrames) {
    yield Buffer.from((await audio.read(first)).slice().buffer);
  }
}
