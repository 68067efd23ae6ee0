import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { v7 as timeOrderedId } from 'uuid';
import { releaseUploads, shareUploads } from '../db/artifacts.ts';
import { readJournal } from '../db/history.ts';
import { findDedupKey, findDuplicate } from '../db/runs.ts';
import type { IndexedStep } from '../machines/chart/chart-step.ts';
import { hasSettled, isOpen } from '../machines/chart/context.ts';
import type { Fork } from '../machines/chart/events.ts';
import { keptContributions, keptRecords, type Original } from '../machines/chart/fork.ts';
import { rootFrame } from '../machines/chart/frame.ts';
import { uploadsIn } from '../machines/chart/uploads.ts';
import type { RunKey } from '../machines/commit.ts';
import { noSuch, RunchartError } from '../machines/errors.ts';
import { isObject, type JsonObject, toJson } from '../machines/json.ts';
import { overLimit } from '../machines/limits.ts';
import { overlaps } from '../machines/lookup.ts';
import type { ScopeStep } from '../machines/template/scopes.ts';
import { scopesAround } from '../machines/template/scopes.ts';
import { didYouMean } from '../machines/template/wording.ts';
import { refuseCalledApprovals } from './called-approvals.ts';
import { copyCheckouts, findLostCheckouts, withPathsMoved } from './checkouts.ts';
import { checkoutsFolder } from './contract/checkout-files.ts';
import { copyFolder } from './contract/copy-folder.ts';
import { removeFolder } from './contract/remove-folder.ts';
import { checkStart, entryFor, newRun } from './core/new-run.ts';
import { type Run, startersOf } from './core/run.ts';
import type { TemplateVersion } from './core/template-version.ts';
import { runFolder } from './folders.ts';
import { resolveInputs } from './input-types.ts';
import { requestKeyOf } from './request-key.ts';
import { requireRun } from './run.ts';
import type { StartParts } from './start.ts';
import { findKeyRival, leaveQueue } from './start.ts';

export interface ForkRequest {
  fromStep?: string;
  state?: unknown;
  latest?: boolean;
  actor?: string;
  idempotencyKey?: string | null;
}

/** Resolves once the new run is committed. It holds all that it kept, so it outlives the original. */
export async function forkRun(parts: StartParts, key: RunKey, request: ForkRequest): Promise<Run> {
  const { catalog, database, settings, actors } = parts;
  const { workspace } = key;
  const changes = toJson(request.state ?? {}, 'state', settings.limits, 1);
  if (!isObject(changes))
    throw new RunchartError('invalid-input', 'The state must be an object that maps keys to values');
  const source = await requireRun(parts, key);
  const journal = await readJournal(database.orm, key, 0, source.seq);
  const dedupKey = await findDedupKey(database.orm, key);
  if (journal.length < source.seq || dedupKey === undefined) throw noSuch('run', key.id);
  const { definition, chart } = source.identity.template;
  const original = { scopes: chart.scopes, run: source.snapshot, journal };
  const idempotencyKey = requestKeyOf(request.idempotencyKey, 'fork', key.id);
  const keys = { dedupKey: dedupKey ?? undefined, idempotencyKey };
  const entered = definition.steps.find(({ id }) => id === original.run.context.entry);
  const eventType = entered?.config.extras?.eventType ?? '';
  // A repeat of this request may commit its fork at any moment, and that fork is no rival.
  const findEarlier = (): Promise<string | undefined> =>
    findDuplicate(database.orm, workspace, definition.id, { idempotencyKey });

  // A commit is refused when the template has just been switched off or the key taken, which the next round finds.
  for (;;) {
    const earlier = await findEarlier();
    if (earlier) return requireRun(parts, { workspace, id: earlier });
    refuseSecondExecution(source);
    const head = await catalog.head(workspace, definition.id);
    const version = request.latest ? head.version : source.identity.template.version;
    const template = await catalog.version(workspace, definition.id, version);
    let input = checkStart(settings, head, template, original.run.context.input);
    if (request.latest) input = await resolveInputs(settings.plugins, workspace, template.definition, input);
    const holder = await findDuplicate(database.orm, workspace, definition.id, keys);
    if (holder && (await findEarlier())) continue;
    if (holder) throw new RunchartError('conflict', `The run ${holder} has the same dedupKey, and is unfinished`);

    const entry = entryFor(template.definition, eventType);
    const redo = [...chosenStep(template, request.fromStep), ...changedSteps(source.identity.template, template)];
    if (entry !== original.run.context.entry) redo.push(entry);
    const id = timeOrderedId();
    const ids = { from: key.id, to: id };
    const records = keptRecords(original, template.chart.scopes, entry, redo);
    const lost = findLostCheckouts(original, checkoutsFolder(settings.home, key.id), template, records);
    const kept = keep(original, template, entry, [...redo, ...lost.stepIds], changes);
    await refuseCalledApprovals(parts, workspace, template, { kept, entry });
    const hasPaths = template.checkouts || template.chart.scopes.recorderIds.length > 0;
    const fork = {
      runId: key.id,
      fromStep: request.fromStep,
      ...(hasPaths ? withPathsMoved(kept, settings.home, ids) : kept),
    };
    const { run, created } = newRun({
      workspace,
      id,
      template,
      keys,
      input,
      eventType,
      fork,
      parentId: null,
      rootId: id,
      lineage: { depth: 0, callers: [], forkOf: key.id, startedBy: request.actor, starters: startersOf(source) },
      createdAt: settings.clock.now(),
      dryRun: original.run.context.dryRun,
    });
    if (run.snapshot.context.state.bytes > settings.limits.stateBytes) {
      throw new RunchartError('limit', overLimit("The fork's state", 'stateBytes', settings.limits));
    }

    const rival = await findKeyRival(parts, run);
    if (rival && (await findEarlier())) continue;
    if (rival) throw new RunchartError('conflict', `The run ${rival} has the same concurrency key, and is unfinished`);

    const folder = runFolder(settings.home, id);
    try {
      // The steps that run again may need the files that the kept ones made.
      const from = runFolder(settings.home, key.id);
      if ((fork.frames || fork.steps.some(hasSettled)) && existsSync(from)) await copyFolder(from, folder);
      if (template.checkouts) await copyCheckouts(settings, ids, { template, kept, lost });
      const uploads = uploadsIn(template.chart.scopes, run.snapshot).map((upload) => upload.id);
      if (uploads.length > 0 && !(await database.transaction((orm) => shareUploads(orm, key, id, uploads))))
        throw noSuch('run', key.id);
    } catch (error) {
      await removeFolder(folder);
      throw error;
    }
    // The limit that counts is the latest version's, so a fork always asks the queue.
    const committed = await actors.create({ ...run, status: 'queued' }, created);
    if (committed) return leaveQueue(parts, committed);
    await removeFolder(folder);
    await releaseUploads(database.orm, { workspace, id });
  }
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
