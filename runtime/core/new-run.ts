import type { Fork, JournalEntry } from '../../machines/chart/events.ts';
import { concurrencyKeyOf } from '../../machines/concurrency-key.ts';
import { RunchartError } from '../../machines/errors.ts';
import { isObject, type JsonObject, toJson } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import { prepareInput } from '../../machines/template/inputs.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import type { Run, RunIdentity } from './run.ts';
import type { TemplateVersion } from './template-version.ts';

/** Refuses a start that cannot go ahead, and otherwise gives the run's input. */
export function checkStart(
  settings: { unknownBody: 'skip' | 'refuse'; temporal?: object },
  head: { enabled: boolean },
  template: TemplateVersion,
  given: JsonObject,
  { dryRun, local }: { dryRun?: boolean | null; local?: boolean | null },
): JsonObject {
  const { definition, unregistered } = template;
  if (!head.enabled) throw new RunchartError('template-disabled', `The template "${definition.id}" is disabled`);
  if (unregistered.length > 0 && (settings.unknownBody === 'refuse' || template.unprovedRules.length > 0)) {
    const steps = unregistered.map(({ id, bodyKey }) => `"${bodyKey}" (step "${id}")`);
    throw new RunchartError(
      'unknown-body',
      [
        `The template "${definition.id}" needs bodies that are not registered: ${steps.join(', ')}`,
        ...template.unprovedRules.slice(0, 1),
      ].join('. '),
    );
  }
  const [queue] = template.queues;
  if (queue !== undefined && !settings.temporal && !dryRun && !local) {
    throw new RunchartError(
      'not-configured',
      `The template "${definition.id}" needs workers of the queue "${queue}". Start "runchart serve" with "temporal" in runchart.yaml, or run every step here with --local`,
    );
  }
  const input = prepareInput(definition, given);
  for (const key of Object.keys(input)) {
    if (!template.standsForAnswer(key)) continue;
    throw new RunchartError(
      'invalid-input',
      `The input "${key}" would stand in for the answer at a gate, which only a submitted answer may give`,
    );
  }
  return input;
}

export function readInput(given: unknown, limits: Limits): JsonObject {
  const input = toJson(given ?? {}, 'input', limits);
  if (!isObject(input))
    throw new RunchartError('invalid-input', 'The input must be an object that maps keys to values');
  return input;
}

export interface RunPlan extends Omit<RunIdentity, 'warnings'> {
  input: JsonObject;
  dryRun: boolean;
  local?: boolean | null;
  /** What starts it: `manual`, `schedule`, `webhook` or an event's name. */
  eventType: string;
  fork?: Fork;
}

/** Gives the id of the trigger step at which a run enters. */
export function entryFor({ steps }: PipelineDefinition, eventType: string): string {
  const triggers = steps.filter(({ kind }) => kind === 'trigger');
  return (triggers.find(({ config }) => config.extras?.eventType === eventType) ?? triggers[0])?.id ?? '';
}

/** Gives a run that is not committed yet, and the first entry of its journal. */
export function newRun({ input, dryRun, local, eventType, fork, ...identity }: RunPlan): {
  run: Run;
  created: JournalEntry;
} {
  const template = identity.template.forRunWith(identity.template.bodyKeys);
  const { definition, chart, unregistered } = template;
  const created: JournalEntry = {
    seq: 1,
    at: identity.createdAt,
    type: 'run.created',
    entry: entryFor(definition, eventType),
    unregistered: unregistered.map(({ id }) => id),
    dryRun,
    ...(local && { local }),
    fork,
  };
  const warnings = unregistered.map(
    ({ id, bodyKey }) => `The step "${id}" is skipped: its body "${bodyKey}" is not registered`,
  );
  const hasKey = concurrencyKeyOf(definition, { input, dryRun }) !== undefined;
  const run: Run = {
    identity: { warnings, ...identity, template },
    snapshot: chart.advance(chart.begin(input), created),
    version: 0,
    status: hasKey || definition.maxParallelRuns !== undefined ? 'queued' : 'running',
    owner: null,
    seq: created.seq,
    logSeq: 0,
    replayCost: 0,
  };
  return { run, created };
}
