import type { Json, JsonObject } from '../json.ts';
import { sampleOf } from '../json-schema.ts';
import { type BodyDeclaration, keysOf } from '../template/declaration.ts';
import type { PipelineInput, StepConfig } from '../template/model.ts';
import type { ChartStep } from './chart-step.ts';

export interface DeclaredStep {
  step: ChartStep;
  body: BodyDeclaration | undefined;
  config: StepConfig;
}

/** Returns sample values for the keys that a body would write, for use when the body is not executed. */
export function sampleWrites(declared: DeclaredStep): JsonObject {
  const { step, body, config } = declared;
  const samples = keysOf(body?.writes, config, step.id).map((key) => [key, sampleOf(undefined)]);
  if (config.outputKey !== undefined) samples.push([config.outputKey, sampleOutput(declared)]);
  return Object.fromEntries(samples);
}

export function sampleInput({ type, defaultValue, options }: PipelineInput): Json {
  return defaultValue ?? options?.[0] ?? sampleOf(type === 'number' || type === 'boolean' ? { type } : undefined);
}

function sampleOutput({ step, body, config }: DeclaredStep): Json {
  if (config.outputSchema === undefined && step.reducer === 'sum') return 0;
  if (config.outputSchema === undefined && step.reducer === 'mergeMaps') return {};
  const sample = sampleOf(config.outputSchema);
  return body?.gathers?.(config) ? [sample] : sample;
}
