// A retry or a fork keeps the checkouts that had completed. This finds those whose worktrees are gone, and copies the others.
import { basename, join } from 'node:path';
import { seedIn, writesIn } from '../machines/chart/contributions.ts';
import { downstreamOf } from '../machines/chart/edges.ts';
import type { Seed } from '../machines/chart/events.ts';
import type { Original } from '../machines/chart/fork.ts';
import { rootFrame } from '../machines/chart/frame.ts';
import { FrameView } from '../machines/chart/frame-view.ts';
import { stepsWithLostFiles } from '../machines/chart/lost-files.ts';
import { usesWorkers } from '../machines/chart/pins.ts';
import type { ScopeTree } from '../machines/chart/scope-tree.ts';
import { recordsOf, reopen } from '../machines/chart/seed.ts';
import type { RunKey } from '../machines/commit.ts';
import { RunchartError } from '../machines/errors.ts';
import { checkoutBodyKey } from '../machines/template/nearest-checkout.ts';
import {
  checkoutName,
  checkoutsFolder,
  isUsableCheckout,
  listCheckouts,
  pinCheckout,
} from './contract/checkout-files.ts';
import { checkoutKey } from './core/step-checkout.ts';
import type { TemplateVersion } from './core/template-version.ts';
import { runFolder } from './folders.ts';
import { readDigest } from './read-digest.ts';
import { requireRun } from './run.ts';
import type { Settings } from './settings.ts';
import type { StartParts } from './start.ts';

/** This says where a retry or a fork starts again. */
export interface LostCheckouts {
  stepIds: string[];
  /** By a checkout's name, this is the commit to check out. Undefined means that its `ref` is resolved anew. */
  commits: Map<string, string | undefined>;
}

/** Returns the steps at which a retry must start again, and has them check out the commits that they had. */
export async function prepareRetry(
  parts: StartParts,
  key: RunKey,
): Promise<({ redo: string[] } & Pick<Seed, 'commits'>) | undefined> {
  const run = await requireRun(parts, key, { evenIfSetAside: true });
  const { identity, snapshot, status } = run;
  const { template } = identity;
  if ((!template.checkouts && template.queues.length === 0) || (status !== 'failed' && status !== 'cancelled'))
    return undefined;
  const { scopes } = template.chart;
  const journal = await readDigest(parts.database.orm, run, parts.settings.limits, 'retry');
  if (journal instanceof RunchartError) throw journal;
  const original = { scopes, run: snapshot, journal };
  const folder = checkoutsFolder(parts.settings.home, key.id);
  const kept = reopen(scopes, recordsOf(snapshot), snapshot.context.entry, []);
  const { stepIds, commits } = findLostCheckouts(original, folder, template, kept, 'retry');
  for (const [name, commit] of commits) pinCheckout(join(folder, name), commit);
  return { redo: stepIds, ...commitsForWorkers(template, commits) };
}

/** A worker cannot read this node's home, so the journal holds the commits that it must check out again. */
export function commitsForWorkers(
  { queues }: TemplateVersion,
  commits: LostCheckouts['commits'],
): Pick<Seed, 'commits'> {
  if (queues.length === 0 || commits.size === 0) return {};
  return { commits: Object.fromEntries([...commits].map(([name, commit]) => [name, commit ?? null])) };
}

/**
 * Finds the checkouts that `kept` holds and `folder` lacks, and the steps whose files were on a worker. It throws
 * `conflict` if starting again there is not safe.
 */
export function findLostCheckouts(
  original: Original,
  folder: string,
  template: TemplateVersion,
  kept: Seed,
  purpose: 'retry' | 'fork',
): LostCheckouts {
  const { scopes } = template.chart;
  const lost = original.run.context.dryRun
    ? []
    : checkoutsIn(template, kept).filter(
        ({ name, isKept, isPlaced }) =>
          isKept && !(isPlaced && usesWorkers(original.run)) && !isUsableCheckout(join(folder, name)),
      );
  const onWorkers = stepsWithLostFiles(scopes, original.run, kept, purpose);
  const stepIds = [...new Set([...lost.map(({ id }) => id), ...onWorkers])];
  if (stepIds.length === 0) return { stepIds, commits: new Map() };

  const later = new Set(stepIds.flatMap((id) => stepsAfter(scopes, id)));
  const inside = new Set(onWorkers.flatMap((id) => scopes.stepsWithin(id).map((step) => step.id)));
  const unsafe = original.scopes.steps.find(
    ({ id, idempotent }) => !idempotent && (later.has(id) || inside.has(id)) && hasBegun(original, id),
  );
  if (unsafe) {
    const [cause, start] =
      lost.length > 0
        ? [`The checkout "${stepIds[0]}" is gone`, 'the checkout']
        : [`The files of "${stepIds[0]}" were left on a worker`, 'that step'];
    throw new RunchartError(
      'conflict',
      `${cause}, and starting again there would repeat "${unsafe.id}", which is not idempotent. ` +
        `Start a new run, or fork from ${start}`,
    );
  }
  // A checkout after another that starts again may name what the steps between them make, so it is resolved anew.
  const commits = new Map<string, string | undefined>();
  for (const { frame = rootFrame, step = '', writes } of original.journal.flatMap(writesIn)) {
    if (typeof writes.commit_sha !== 'string' || !(stepIds.includes(step) || later.has(step))) continue;
    commits.set(
      checkoutName(checkoutKey(original.scopes, frame, step)),
      later.has(step) ? undefined : writes.commit_sha,
    );
  }
  return { stepIds, commits };
}

/** Gives a fork a copy of each checkout that it keeps, and the commits of those that it makes again. */
export async function copyCheckouts(
  { home, plugins }: Settings,
  { from, to }: { from: string; to: string },
  { template, kept, lost }: { template: TemplateVersion; kept: Seed; lost: LostCheckouts },
): Promise<void> {
  const target = checkoutsFolder(home, to);
  for (const [name, commit] of lost.commits) pinCheckout(join(target, name), commit);
  for (const { folder } of checkoutsToCopy(home, from, template, kept)) {
    await plugins.copyCheckout(folder, join(target, basename(folder)));
  }
}

/** Lists the worktrees of the run `runId` that a fork which keeps these records gets a copy of. */
export function checkoutsToCopy(
  home: string,
  runId: string,
  template: TemplateVersion,
  kept: Seed,
): { folder: string; stepId: string }[] {
  const redone = new Set(checkoutsIn(template, kept).flatMap(({ name, isKept }) => (isKept ? [] : name)));
  // The frames of finished items and rounds are gone, so their checkouts are kept if the outermost block is.
  return [...listCheckouts(checkoutsFolder(home, runId))].flatMap(([folder, { stepId }]) => {
    const record = kept.steps[template.chart.scopes.holderOf(rootFrame, stepId)?.index ?? -1];
    const isKept = (record?.status === 'completed' || record?.block) && !redone.has(basename(folder));
    return isKept && isUsableCheckout(folder) ? [{ folder, stepId }] : [];
  });
}

/** Makes the paths that a fork has kept lead to its own checkouts, so that it never works in the original's. */
export function withPathsMoved<Value>(value: Value, home: string, { from, to }: { from: string; to: string }): Value {
  const [before, after] = [checkoutsFolder(home, from), checkoutsFolder(home, to)];
  return JSON.parse(JSON.stringify(value), (key, member) => {
    if (typeof member !== 'string') return member;
    const moved = member.replaceAll(before, () => after);
    // A tree may also have been recorded in the run's folder, which a fork gets a copy of too.
    return key === 'gitFolder' ? moved.replace(runFolder('/', from), runFolder('/', to)) : moved;
  });
}

function checkoutsIn(
  template: TemplateVersion,
  seed: Seed,
): { id: string; name: string; isKept: boolean; isPlaced: boolean }[] {
  const { scopes } = template.chart;
  return [rootFrame, ...Object.keys(seed.frames ?? {})].flatMap((frame) =>
    scopes
      .of(frame)
      .steps.all.filter((step) => template.sourceOf(step).bodyKey === checkoutBodyKey)
      .map(({ id, index, placement }) => ({
        id,
        isPlaced: placement !== undefined,
        name: checkoutName(checkoutKey(scopes, frame, id)),
        isKept: seedIn(seed, frame)?.steps[index]?.status === 'completed',
      })),
  );
}

/** Returns the steps that run again with this one: those that follow it or a block around it, and those of its items. */
function stepsAfter(scopes: ScopeTree, id: string): string[] {
  const later = scopes.all.flatMap(({ steps }) =>
    steps.all.flatMap((holder) => {
      if (!scopes.stepsWithin(holder.id).some((step) => step.id === id)) return [];
      const following = downstreamOf(steps, '', [holder.id]);
      if (holder.block?.type !== 'each') following.delete(holder.id);
      return [...following].flatMap((each) => scopes.stepsWithin(each));
    }),
  );
  return later.map((step) => step.id).filter((each) => each !== id);
}

/** A step that a fork has kept began in another run, so its start is not in this journal. */
function hasBegun({ scopes, run, journal }: Original, id: string): boolean {
  return (
    journal.some((entry) => entry.type === 'step.began' && entry.step === id) ||
    new FrameView(scopes, run, rootFrame).outcomeOf(id).status === 'completed'
  );
}
