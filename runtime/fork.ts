import { constants, existsSync } from 'node:fs';
import { cp, lstat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { v7 as timeOrderedId } from 'uuid';
import type { RunKey } from '../db/commit.ts';
import { readJournal } from '../db/history.ts';
import { findDedupKey, findDuplicate } from '../db/runs.ts';
import { hasSettled, isOpen, recordOf } from '../machines/chart/context.ts';
import type { Fork } from '../machines/chart/events.ts';
import { keptContributions, keptRecords, type Original } from '../machines/chart/fork.ts';
import { RunchartError } from '../machines/errors.ts';
import { isObject, type JsonObject, toJson } from '../machines/json.ts';
import { overLimit } from '../machines/limits.ts';
import { overlaps } from '../machines/lookup.ts';
import type { PipelineDefinition, PipelineStep } from '../machines/template/model.ts';
import { didYouMean } from '../machines/template/wording.ts';
import { removeFolder } from './contract/remove-folder.ts';
import { checkStart, entryFor, newRun } from './core/new-run.ts';
import type { Run } from './core/run.ts';
import type { TemplateVersion } from './core/template-version.ts';
import { runFolder } from './folders.ts';
import { resolveInputs } from './input-types.ts';
import { noSuch } from './refusals.ts';
import { requireRun } from './run.ts';
import type { StartParts } from './start.ts';
import { findKeyRival, leaveQueue } from './start.ts';

export interface ForkRequest {
  fromStep?: string;
  state?: unknown;
  latest?: boolean;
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
  const original = { table: chart.steps, context: source.snapshot.context, journal };
  refuseSecondExecution(original);
  const keys = { dedupKey: dedupKey ?? undefined };
  const entered = definition.steps.find(({ id }) => id === original.context.entry);
  const eventType = entered?.config.extras?.eventType ?? '';

  // A commit is refused when the template has just been switched off or the key taken, which the next round finds.
  for (;;) {
    const head = await catalog.head(workspace, definition.id);
    const version = request.latest ? head.version : source.identity.template.version;
    const template = await catalog.version(workspace, definition.id, version);
    let input = checkStart(settings, head, template, original.context.input);
    if (request.latest) input = await resolveInputs(settings.plugins, workspace, template.definition, input);
    const holder = await findDuplicate(database.orm, workspace, definition.id, keys);
    if (holder) throw new RunchartError('conflict', `The run ${holder} has the same dedupKey, and is unfinished`);

    const entry = entryFor(template.definition, eventType);
    const redo = [...chosenStep(template, request.fromStep), ...changedSteps(definition, template.definition)];
    if (entry !== original.context.entry) redo.push(entry);
    const fork = { runId: key.id, fromStep: request.fromStep, ...keep(original, template, entry, redo, changes) };
    const id = timeOrderedId();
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
      lineage: { depth: 0, callers: [], forkOf: key.id },
      createdAt: settings.clock.now(),
      dryRun: original.context.dryRun,
    });
    if (run.snapshot.context.state.bytes > settings.limits.stateBytes) {
      throw new RunchartError('limit', overLimit("The fork's state", 'stateBytes', settings.limits));
    }

    const rival = await findKeyRival(parts, run);
    if (rival) throw new RunchartError('conflict', `The run ${rival} has the same concurrency key, and is unfinished`);

    const folder = runFolder(settings.home, id);
    if (fork.steps.some(hasSettled)) await copyFolder(runFolder(settings.home, key.id), folder);
    // The limit that counts is the latest version's, so a fork always asks the queue.
    const committed = await actors.create({ ...run, status: 'queued' }, created);
    if (committed) return leaveQueue(parts, committed);
    await removeFolder(folder);
  }
}

function keep(
  original: Original,
  template: TemplateVersion,
  entry: string,
  redo: string[],
  changes: JsonObject,
): Pick<Fork, 'steps' | 'contributions'> {
  const table = template.chart.steps;
  const steps = keptRecords(original, table, entry, redo);
  const kept = new Set(table.all.filter(({ index }) => steps[index]?.status !== 'pending').map(({ id }) => id));
  const gates = table.all.filter((step) => !kept.has(step.id) && template.bind(step).body?.asksForAnswer);
  const gateOf = (key: string): string | undefined =>
    gates.find(({ outputKey }) => outputKey !== undefined && overlaps(key, outputKey))?.id;
  for (const key of Object.keys(changes)) {
    const gate = gateOf(key);
    if (gate === undefined) continue;
    const message = `The state "${key}" would stand in for the answer at the gate "${gate}", which is still to be asked`;
    throw new RunchartError('invalid-input', message);
  }
  const contributions = keptContributions(
    original,
    (id) => kept.has(id),
    (key) => gateOf(key) !== undefined,
  );
  if (Object.keys(changes).length > 0) contributions.push({ writes: changes });
  return { steps, contributions };
}

/** A fork runs the steps that are open in its original, which is safe only if they are idempotent. */
function refuseSecondExecution({ table, context }: Original): void {
  const step = table.all.find((each) => !each.idempotent && isOpen(recordOf(context, each)));
  if (!step) return;
  const message = `The step "${step.id}" is open and is not idempotent, so a fork must not run it too. Wait, or cancel the run`;
  throw new RunchartError('conflict', message);
}

function chosenStep({ chart, version }: TemplateVersion, fromStep: string | undefined): string[] {
  if (fromStep === undefined) return [];
  if (chart.steps.find(fromStep)) return [fromStep];
  const hint = didYouMean(
    fromStep,
    chart.steps.all.map(({ id }) => id),
  );
  const missing = JSON.stringify(fromStep.slice(0, 200));
  throw new RunchartError('invalid-input', `Version ${version} of the template has no step ${missing}.${hint}`);
}

/** Lists the steps that are new, or differ in more than their label and place on the canvas. */
function changedSteps(before: PipelineDefinition, after: PipelineDefinition): string[] {
  const comparable = ({ x, y, config: { label, ...config }, ...step }: PipelineStep): object => ({ ...step, config });
  const earlier = new Map(before.steps.map((step) => [step.id, comparable(step)]));
  return after.steps.filter((step) => !isDeepStrictEqual(earlier.get(step.id), comparable(step))).map(({ id }) => id);
}

/** The steps that run again may need the files that the kept ones made. Sockets and pipes cannot be copied. */
async function copyFolder(from: string, to: string): Promise<void> {
  if (!existsSync(from)) return;
  const filter = async (path: string): Promise<boolean> => {
    const found = await lstat(path);
    return !found.isSocket() && !found.isFIFO();
  };
  const mode = constants.COPYFILE_FICLONE;
  await cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, mode, filter }).catch(
    async (error) => {
      await removeFolder(to);
      throw error;
    },
  );
}
