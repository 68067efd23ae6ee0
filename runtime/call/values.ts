import { readerOf, recordOf } from '../../machines/chart/context.ts';
import { type Json, own } from '../../machines/json.ts';
import { type KeyReader, lookUp } from '../../machines/lookup.ts';
import { adviceForMissingValue, type Placeholder } from '../../machines/placeholders.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import type { RenderOptions } from '../contract/body-context.ts';
import type { Call } from './call.ts';

export function readKey({ run, step }: Call, key: string): Json | undefined {
  if (key === 'workspace_id') return run.identity.workspace;
  if (key === 'pipeline_run_id') return run.identity.id;
  if (key === 'step_id') return step.id;
  return lookUp(readerOf(run.snapshot.context), key);
}

export function readSecret({ secrets }: PipelineDefinition, name: string): string {
  if (!secrets.includes(name)) throw new Error(`The secret ${name} is not listed under the template's "secrets"`);
  const value = own(process.env, name);
  if (value === undefined) throw new Error(`The secret ${name} is not set in the engine's environment`);
  return value;
}

export function resolvePlaceholder(call: Call, placeholder: Placeholder, options: RenderOptions): Json | undefined {
  const { key, source, optional } = placeholder;
  const { context } = call.run.snapshot;
  if (source === 'secret') {
    if (!options.secrets)
      throw new Error(`{{$secret.${key}}} can be used in request headers only. A script has it as $${key}`);
    return readSecret(call.run.identity.template.definition, key);
  }
  const value = findValue(call, placeholder, options);
  if (value !== undefined) return value;
  const lenient = optional || options.lenient || context.dryRun || call.bound.config.extras.allowUnresolvedPlaceholders;
  if (lenient || isExcused(call, key)) return undefined;
  const where = { any: "the run's state or input", state: "the run's state", trigger: "the run's input" }[source];
  throw new Error(
    `The placeholder {{${key}}} has no value: there is no "${key}" in ${where}. ${adviceForMissingValue(placeholder)}`,
  );
}

function findValue(call: Call, { key, source }: Placeholder, { values }: RenderOptions): Json | undefined {
  const { state, input } = call.run.snapshot.context;
  if (source === 'state') return lookUp((name) => state.get(name), key);
  if (source === 'trigger') return lookUp((name) => own(input, name), key);
  const given = values && lookUp((name) => own(values, name), key);
  return given === undefined ? readKey(call, key) : given;
}

/** Whether the key is, or reaches into, the output of a step that gave none or an optional input that was left out. */
function isExcused({ run }: Call, key: string): boolean {
  const { context } = run.snapshot;
  const { template } = run.identity;
  const read: KeyReader = readerOf(context);
  const covers = (name: string | undefined): boolean =>
    name !== undefined && (key === name || key.startsWith(`${name}.`));
  return (
    template.definition.inputs.some((input) => !input.required && covers(input.key) && read(input.key) === undefined) ||
    template.chart.steps.all.some((step) => {
      const { status } = recordOf(context, step);
      return (status === 'skipped' || status === 'failed') && covers(step.outputKey);
    })
  );
}
