// A retry and a fork both keep some steps, and make the state again from what those steps alone wrote.
import type { IndexedStep } from './chart-step.ts';
import { type Draft, hasSettled, pending, type StepRecord } from './context.ts';
import type { Contribution, FrameSeed, JournalEntry, Seed } from './events.ts';
import { rootFrame } from './frame.ts';
import type { ScopeTree } from './scope-tree.ts';
import { StateBag } from './state-bag.ts';
import { reducerFor, withPart, withStepError } from './writes.ts';

export function seedIn(seed: Seed, frame: string): FrameSeed | undefined {
  return frame === rootFrame ? seed : seed.frames?.[frame];
}

/**
 * Returns the record that says whether a step's writes count. It is the step's own if its frame is in `seed`. Otherwise
 * the step ran in an earlier round, and it is that of the nearest block around it whose frame is.
 */
function deciderOf(scopes: ScopeTree, seed: Seed, frame: string, id: string): { record: StepRecord; isOwn: boolean } {
  const steps = seedIn(seed, frame)?.steps;
  const parent = scopes.parentOf(frame);
  if (steps || !parent) return { record: steps?.[scopes.of(frame).steps.get(id).index] ?? pending, isOwn: true };
  const { record, isOwn } = deciderOf(scopes, seed, parent.frame, parent.step.id);
  const isEarlierRound = parent.step.block?.type === 'repeat' && parent.index < (record.block?.next ?? 0) - 1;
  return { record: !isOwn || isEarlierRound ? record : pending, isOwn: false };
}

/** Names the block whose finished rounds hold this frame, or returns undefined if the frame is in `seed`. */
export function finishedRoundsOf(scopes: ScopeTree, seed: Seed, frame: string): string | undefined {
  const parent = seedIn(seed, frame) ? undefined : scopes.parentOf(frame);
  return parent && (finishedRoundsOf(scopes, seed, parent.frame) ?? `${parent.frame} ${parent.step.id}`);
}

/** Says whether a run with these records keeps what a step wrote. */
export function keeps(scopes: ScopeTree, seed: Seed, { frame = rootFrame, step = '' }: Contribution): boolean {
  if (!seedIn(seed, scopes.stateOwnerOf(frame))) return false;
  const { record, isOwn } = deciderOf(scopes, seed, frame, step);
  return isOwn ? hasSettled(record) : record.block !== undefined;
}

/**
 * Returns what the settled steps of a run with these records wrote, in the order in which it was reduced. The list of a
 * fork begins with what it kept. Nothing that an attempt wrote before it failed is in it.
 */
export function contributionsOf(scopes: ScopeTree, records: Seed, journal: readonly JournalEntry[]): Contribution[] {
  const skippedOutputs = skippedOutputsOf(scopes.root.steps.all, records.steps);
  const lastAttempts = lastAttemptsIn(journal);
  const wasDropped = droppedIn(scopes, journal);
  const counts = (contribution: Contribution, seq: number): boolean => {
    const { frame = rootFrame, step } = contribution;
    if (step === undefined) return true;
    if (!keeps(scopes, records, contribution)) return false;
    const { record, isOwn } = deciderOf(scopes, records, frame, step);
    if (isOwn && record.status === 'skipped') return seq === (record.skippedAt ?? 1);
    if (isOwn) return record.status === 'completed' && seq > (record.since ?? 0);
    const { from, to } = lastAttempts.get(`${frame} ${step}`) ?? { from: 0, to: 1 };
    return seq > from && seq <= to && !wasDropped(contribution, seq);
  };
  return journal.flatMap((entry) => [
    ...writesIn(entry).filter((contribution) => counts(contribution, entry.seq)),
    ...(skippedOutputs.get(entry.seq) ?? []),
  ]);
}

export function writesIn(entry: JournalEntry): readonly Contribution[] {
  if (entry.type === 'run.created') return entry.fork?.contributions ?? [];
  const { frame } = entry;
  const results = 'results' in entry ? entry.results : 'writes' in entry ? [entry] : [];
  return results.flatMap(({ step, writes }) => (writes ? [frame ? { frame, step, writes } : { step, writes }] : []));
}

/** The chart itself writes the `skippedOutput` of the template's own steps, so the journal has no entry with it. */
function skippedOutputsOf(steps: readonly IndexedStep[], records: readonly StepRecord[]): Map<number, Contribution[]> {
  const bySeq = new Map<number, Contribution[]>();
  for (const { id, index, outputKey, runWhen, decidesStart } of steps) {
    const skippedAt = records[index]?.skippedAt;
    if (outputKey === undefined || runWhen?.skippedOutput === undefined || decidesStart || !skippedAt) continue;
    bySeq.set(skippedAt, [
      ...(bySeq.get(skippedAt) ?? []),
      { step: id, writes: { [outputKey]: runWhen.skippedOutput } },
    ]);
  }
  return bySeq;
}

/** The frames of earlier rounds are gone, so the journal must say which entries belong to each step's last attempt. */
function lastAttemptsIn(journal: readonly JournalEntry[]): Map<string, { from: number; to: number }> {
  const attempts = new Map<string, { from: number; to: number }>();
  const previousEnds = new Map<string, number>();
  let retriedAt = 0;
  for (const entry of journal) {
    if (entry.type === 'run.retried') retriedAt = entry.seq;
    if (entry.frame === undefined) continue;
    const settled = 'results' in entry ? entry.results : entry.type === 'step.skipped' ? [entry] : [];
    for (const { step } of settled) {
      const key = `${entry.frame} ${step}`;
      attempts.set(key, { from: Math.max(previousEnds.get(key) ?? 1, retriedAt), to: entry.seq });
      previousEnds.set(key, entry.seq);
    }
    const isTimeout = entry.type === 'timer.fired' && entry.timer === 'timeout';
    if (entry.type === 'step.failed' || entry.type === 'worker.lost' || isTimeout) {
      previousEnds.set(`${entry.frame} ${entry.step}`, entry.seq);
    }
  }
  return attempts;
}

/** Returns a test of whether a later retry, or a later attempt of a block around its step, has dropped a write. */
function droppedIn(scopes: ScopeTree, journal: readonly JournalEntry[]): (write: Contribution, seq: number) => boolean {
  const retries = journal.filter((entry) => entry.type === 'run.retried');
  const blockStarts = new Map<string, number>();
  for (const entry of journal) {
    if (entry.type === 'block.began' && !entry.resumes)
      blockStarts.set(`${entry.frame ?? rootFrame} ${entry.step}`, entry.seq);
  }
  return (write, seq) => {
    const around = scopes.chainOf(write.frame ?? rootFrame).flatMap((key) => scopes.parentOf(key) ?? []);
    if (around.some(({ frame, step }) => seq < (blockStarts.get(`${frame} ${step.id}`) ?? 0))) return true;
    return retries.some((retry) => seq < retry.seq && !keeps(scopes, retry.seed, write));
  };
}

/** Returns these records with the state of the run, and of each item, that the contributions add up to. */
export function statesFrom(scopes: ScopeTree, records: Seed, contributions: readonly Contribution[]): Seed {
  const states = new Map<string, StateBag>();
  const drafts = new Map<string, readonly Draft[]>();
  const change = (frame: string, apply: (state: StateBag, owner: string) => StateBag): void => {
    const owner = scopes.stateOwnerOf(frame);
    states.set(owner, apply(states.get(owner) ?? StateBag.empty, owner));
  };
  for (const { frame = rootFrame, step: id, writes } of contributions) {
    const step = id === undefined ? undefined : scopes.of(frame).steps.get(id);
    const within = step?.retriedWith && resumedAround(scopes, records, frame, step.retriedWith);
    for (const [key, value] of Object.entries(writes)) {
      const reducer = step ? reducerFor(step, key) : 'override';
      change(frame, (state, owner) => {
        drafts.set(owner, withPart(drafts.get(owner) ?? [], state, key, { reducer, value, within }));
        return state.reduceIfFits(reducer, key, value);
      });
    }
  }
  const draftsOf = (frame: string): Pick<FrameSeed, 'drafts'> =>
    drafts.get(frame)?.length ? { drafts: drafts.get(frame) } : {};
  const { steps, starts, hasFinishedSteps, frames } = records;
  const inner = Object.entries(frames ?? {});
  for (const [frame, seed] of [[rootFrame, records] as const, ...inner]) {
    for (const step of scopes.of(frame).steps.all) {
      const record = seed.steps[step.index];
      if (record?.tolerated) change(frame, (state) => withStepError(state, step, record.error ?? ''));
    }
  }
  return {
    steps,
    state: states.get(rootFrame)?.toJSON() ?? {},
    ...draftsOf(rootFrame),
    ...(starts && { starts }),
    ...(hasFinishedSteps && { hasFinishedSteps }),
    ...(inner.length > 0 && {
      frames: Object.fromEntries(
        inner.map(([key, seed]) => [key, { ...seed, state: states.get(key)?.toJSON(), ...draftsOf(key) }]),
      ),
    }),
  };
}

/** Returns those of the blocks around a frame that go on with their attempt, and may yet fail it. */
function resumedAround(scopes: ScopeTree, records: Seed, frame: string, ids: readonly string[]): string[] {
  const around = scopes.chainOf(frame).flatMap((key) => scopes.parentOf(key) ?? []);
  const resumed = around.filter(({ frame, step }) => seedIn(records, frame)?.steps[step.index]?.block?.resumes);
  return ids.filter((id) => resumed.some(({ step }) => step.id === id));
}
