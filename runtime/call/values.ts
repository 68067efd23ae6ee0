// Looks up the keys, placeholders and secrets that a body asks for.

import { readerOf, recordOf } from '../../machines/chart/context.ts';
import { type Json, own } from '../../machines/json.ts';
import { type KeyReader, lookUp } from '../../machines/lookup.ts';
import { adviceForMissingValue, type Placeholder } from '../../machines/placeholders.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import type { RenderOptions } from '../contract/body-context.ts';
import type { Execution } from './request.ts';

export function readKey({ request, context }: Execution, key: string): Json | undefined {
  if (key === 'workspace_id') return request.workspace;
  if (key === 'pipeline_run_id') return request.runId;
  if (key === 'step_id') return request.step.id;
  return lookUp(readerOf(context), key);
}

export function readSecret({ secrets }: PipelineDefinition, name: string): string {
  if (!secrets.includes(name)) throw new Error(`The secret ${name} is not listed under the template's "secrets"`);
  const value = own(process.env, name);
  if (value === undefined) throw new Error(`The secret ${name} is not set in the engine's environment`);
  return value;
}

export function resolvePlaceholder(
  call: Execution,
  placeholder: Placeholder,
  options: RenderOptions,
): Json | undefined {
  const { key, source, optional } = placeholder;
  const { template, dryRun } = call.request;
  if (source === 'secret') {
    if (!options.secrets)
      throw new Error(`{{$secret.${key}}} can be used in request headers only. A script has it as $${key}`);
    return readSecret(template, key);
  }
  if (source === 'steps' || source === 'run') throw new Error(`{{$${source}}} cannot be read here`);
  const value = findValue(call, placeholder, options);
  if (value !== undefined) return value;
  const lenient = optional || options.lenient || dryRun || call.bound.config.extras.allowUnresolvedPlaceholders;
  if (lenient || mayBeAbsent(call, key)) return undefined;
  const where = { any: "the run's state or input", state: "the run's state", trigger: "the run's input" }[source];
  throw new Error(
    `The placeholder {{${key}}} has no value: there is no "${key}" in ${where}. ${adviceForMissingValue(placeholder)}`,
  );
}

function findValue(call: Execution, { key, source }: Placeholder, { values }: RenderOptions): Json | undefined {
  const { state, input } = call.context;
  if (source === 'state') return lookUp((name) => state.get(name), key);
  if (source === 'trigger') return lookUp((name) => own(input, name), key);
  const given = values && lookUp((name) => own(values, name), key);
  return given === undefined ? readKey(call, key) : given;
}

/** Whether the key is, or reaches into, the output of a step that gave none or an optional input that was left out. */
function mayBeAbsent({ request, context }: Execution, key: string): boolean {
  const { template, steps } = request;
  const read: KeyReader = readerOf(context);
  const covers = (name: string | undefined): boolean =>
    name !== undefined && (key === name || key.startsWith(`${name}.`));
  return (
    template.inputs.some((input) => !input.required && covers(input.key) && read(input.key) === undefined) ||
    steps.some((step) => {
      const { status } = recordOf(context, step);
      return (status === 'skipped' || status === 'failed') && covers(step.outputKey);
    })
  );
}
