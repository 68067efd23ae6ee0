// Works out what a fork keeps of its original. Making the fork and previewing it both begin here.
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { findDedupKey } from '../db/runs.ts';
import type { IndexedStep } from '../machines/chart/chart-step.ts';
import { hasSettled, isOpen } from '../machines/chart/context.ts';
import type { Fork } from '../machines/chart/events.ts';
import { keptContributions, keptRecords, type Original } from '../machines/chart/fork.ts';
import { rootFrame } from '../machines/chart/frame.ts';
import type { RunKey } from '../machines/commit.ts';
import { noSuch, RunchartError } from '../machines/errors.ts';
import type { JsonObject } from '../machines/json.ts';
import { overlaps } from '../machines/lookup.ts';
import type { ScopeStep } from '../machines/template/scopes.ts';
import { scopesAround } from '../machines/template/scopes.ts';
import { didYouMean } from '../machines/template/wording.ts';
import { refuseCalledApprovals } from './called-approvals.ts';
import { findLostCheckouts, type LostCheckouts } from './checkouts.ts';
import { checkoutsFolder } from './contract/checkout-files.ts';
import { checkStart, entryFor } from './core/new-run.ts';
import type { Run } from './core/run.ts';
import type { TemplateVersion } from './core/template-version.ts';
import { runFolder } from './folders.ts';
import { resolveInputs } from './input-types.ts';
import { readDigest } from './read-digest.ts';
import { requireRun } from './run.ts';
import type { StartParts } from './start.ts';

/** The run that a fork is made from, with what else the fork takes over. */
interface ForkSource {
  source: Run;
  original: Original;
  dedupKey: string | undefined;
  eventType: string;
}

export async function readOriginal(parts: StartParts, key: RunKey): Promise<ForkSource> {
  const { orm } = parts.database;
  const source = await requireRun(parts, key, { evenIfSetAside: true });
  const journal = await readDigest(orm, source, parts.settings.limits, 'fork');
  if (journal instanceof RunchartError) throw journal;
  const dedupKey = await findDedupKey(orm, key);
  if (dedupKey === undefined) throw noSuch('run', key.id);
  const { definition, chart } = source.identity.template;
  const original = { scopes: chart.scopes, run: source.snapshot, journal };
  const entered = definition.steps.find(({ id }) => id === original.run.context.entry);
  const eventType = entered?.config.extras?.eventType ?? '';
  return { source, original, dedupKey: dedupKey ?? undefined, eventType };
}

interface ForkPlan {
  template: TemplateVersion;
  input: JsonObject;
  kept: Omit<Fork, 'runId'>;
  lost: LostCheckouts;
  copiesFolder: boolean;
}

/** Works out what a fork keeps, or throws why it cannot be made. It changes nothing. */
export async function planFork(
  parts: StartParts,
  { source, original, eventType }: ForkSource,
  request: { fromStep?: string; latest?: boolean },
  changes: JsonObject,
): Promise<ForkPlan> {
  const { catalog, settings } = parts;
  refuseSecondExecution(source);
  const { workspace, id, template: earlier } = source.identity;
  const templateId = earlier.definition.id;
  const head = await catalog.head(workspace, templateId);
  const template = await catalog.version(workspace, templateId, request.latest ? head.version : earlier.version);
  let input = checkStart(settings, head, template, original.run.context.input, original.run.context);
  if (request.latest) input = await resolveInputs(settings.plugins, workspace, template.definition, input);

  const entry = entryFor(template.definition, eventType);
  const redo = [...chosenStep(template, request.fromStep), ...changedSteps(earlier, template)];
  if (entry !== original.run.context.entry) redo.push(entry);
  const records = keptRecords(original, template.chart.scopes, entry, redo);
  const lost = findLostCheckouts(original, checkoutsFolder(settings.home, id), template, records, 'fork');
  const kept = keep(original, template, entry, [...redo, ...lost.stepIds], changes);
  await refuseCalledApprovals(parts, workspace, template, { kept, entry });
  // The steps that run again may need the files that the kept ones made.
  const keepsWork = kept.frames !== undefined || kept.steps.some(hasSettled);
  return { template, input, kept, lost, copiesFolder: keepsWork && existsSync(runFolder(settings.home, id)) };
}

function keep(
  original: Original,
  template: TemplateVersion,
  entry: string,
  redo: string[],
  changes: JsonObject,
): Omit<Fork, 'runId'> {
  const { scopes } = template.chart;
  const records = keptRecords(original, scopes, entry, redo);
  const isKept = ({ id }: IndexedStep): boolean => {
    const holder = scopes.holderOf(rootFrame, id);
    return holder !== undefined && !holder.handler && records.steps[holder.index]?.status !== 'pending';
  };
  const gates = scopes.steps.filter((step) => !isKept(step) && template.bind(step).body?.asksForAnswer);
  const gateOf = (key: string): string | undefined =>
    gates.find(({ outputKey }) => outputKey !== undefined && overlaps(key, outputKey))?.id;
  for (const key of Object.keys(changes)) {
    const gate = gateOf(key);
    if (gate === undefined) continue;
    const message = `The state "${key}" would stand in for the answer at the gate "${gate}", which is still to be asked`;
    throw new RunchartError('invalid-input', message);
  }
  const contributions = keptContributions(original, scopes, records, (key) => gateOf(key) !== undefined);
  if (Object.keys(changes).length > 0) contributions.push({ writes: changes });
  return { ...records, contributions };
}

/** A fork runs the steps that are open in its original, which is safe only if they are idempotent. */
function refuseSecondExecution({ identity, snapshot }: Run): void {
  const instances = identity.template.chart.instances(snapshot);
  const step = instances.find(({ step, record }) => !step.idempotent && isOpen(record))?.step;
  if (!step) return;
  const message = `The step "${step.id}" is open and is not idempotent, so a fork must not run it too. Wait, or cancel the run`;
  throw new RunchartError('conflict', message);
}

function chosenStep({ chart, version }: TemplateVersion, fromStep: string | undefined): string[] {
  if (fromStep === undefined) return [];
  if (chart.scopes.holderOf(rootFrame, fromStep)) return [fromStep];
  const hint = didYouMean(
    fromStep,
    chart.scopes.steps.map(({ id }) => id),
  );
  const missing = JSON.stringify(fromStep.slice(0, 200));
  throw new RunchartError('invalid-input', `Version ${version} of the template has no step ${missing}.${hint}`);
}

/** Returns the steps that are new, or differ in more than their label and place on the canvas. Handlers always run anew. */
function changedSteps(before: TemplateVersion, after: TemplateVersion): string[] {
  const comparable = ({ x, y, inner, config: { label, ...config }, ...step }: ScopeStep): object => ({
    ...step,
    config,
  });
  const stepsOf = ({ scopes }: TemplateVersion): [place: string, step: ScopeStep][] =>
    scopes.flatMap((scope) => {
      const blocks = scopesAround(scope).map(({ block }) => block?.id);
      return scope.steps.map((step): [string, ScopeStep] => [JSON.stringify([...blocks, step.id]), step]);
    });
  const earlier = new Map(stepsOf(before).map(([place, step]) => [place, comparable(step)]));
  return stepsOf(after).flatMap(([place, step]) =>
    isDeepStrictEqual(earlier.get(place), comparable(step)) ? [] : step.id,
  );
}
