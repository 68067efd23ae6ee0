import { releaseUploads, shareUploads } from '../db/artifacts.ts';
import { findDuplicate } from '../db/runs.ts';
import { uploadsIn } from '../machines/chart/uploads.ts';
import type { RunKey } from '../machines/commit.ts';
import { noSuch, RunchartError } from '../machines/errors.ts';
import { isObject, toJson } from '../machines/json.ts';
import { overLimit } from '../machines/limits.ts';
import { commitsForWorkers, copyCheckouts, withPathsMoved } from './checkouts.ts';
import { copyFolder } from './contract/copy-folder.ts';
import { removeFolder } from './contract/remove-folder.ts';
import { newRun } from './core/new-run.ts';
import { type Run, startersOf } from './core/run.ts';
import { newRunId } from './database-clock.ts';
import { runFolder } from './folders.ts';
import { planFork, readOriginal } from './fork-plan.ts';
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
  const { database, settings, actors } = parts;
  const { workspace } = key;
  const changes = toJson(request.state ?? {}, 'state', settings.limits, 1);
  if (!isObject(changes))
    throw new RunchartError('invalid-input', 'The state must be an object that maps keys to values');
  const from = await readOriginal(parts, key);
  const { source, original, dedupKey, eventType } = from;
  const templateId = source.identity.template.definition.id;
  const idempotencyKey = requestKeyOf(request.idempotencyKey, 'fork', key.id);
  const keys = { dedupKey, idempotencyKey };
  // A repeat of this request may commit its fork at any moment, and that fork is no rival.
  const findEarlier = (): Promise<string | undefined> =>
    findDuplicate(database.orm, workspace, templateId, { idempotencyKey });

  // A commit is refused when the template has just been switched off or the key taken, which the next round finds.
  for (;;) {
    const earlier = await findEarlier();
    if (earlier) return requireRun(parts, { workspace, id: earlier });
    const { template, input, kept, lost, copiesFolder } = await planFork(parts, from, request, changes);
    const holder = await findDuplicate(database.orm, workspace, templateId, keys);
    if (holder && (await findEarlier())) continue;
    if (holder) throw new RunchartError('conflict', `The run ${holder} has the same dedupKey, and is unfinished`);

    const id = newRunId(settings.clock);
    const ids = { from: key.id, to: id };
    const hasPaths = template.checkouts || template.chart.scopes.recorderIds.length > 0;
    const fork = {
      runId: key.id,
      fromStep: request.fromStep,
      ...(hasPaths ? withPathsMoved(kept, settings.home, ids) : kept),
      ...commitsForWorkers(template, lost.commits),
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
      local: original.run.context.local,
    });
    if (run.snapshot.context.state.bytes > settings.limits.stateBytes) {
      throw new RunchartError('limit', overLimit("The fork's state", 'stateBytes', settings.limits));
    }

    const rival = await findKeyRival(parts, run);
    if (rival && (await findEarlier())) continue;
    if (rival) throw new RunchartError('conflict', `The run ${rival} has the same concurrency key, and is unfinished`);

    const folder = runFolder(settings.home, id);
    try {
      if (copiesFolder) await copyFolder(runFolder(settings.home, key.id), folder);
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
