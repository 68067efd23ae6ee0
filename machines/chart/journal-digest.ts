// A journal can be far larger than a run's state. A retry or a fork needs only its outline and the values that last.
import { type JsonObject, roughSizeInMemory } from '../json.ts';
import type { StepRecord } from './context.ts';
import { contributionsOf, finishedRoundsOf, seedIn, writesIn } from './contributions.ts';
import type { FrameSeed, JournalEntry, Seed } from './events.ts';
import { type RunSnapshot, rootFrame } from './frame.ts';
import type { ScopeTree } from './scope-tree.ts';
import { recordsOf } from './seed.ts';
import { reducerFor } from './writes.ts';

/** This says which large parts of a journal a digest holds. */
interface Wanted {
  /** By an entry's `seq` and then by the position in `writesIn`, these are the keys whose large values last. */
  writes: Map<number, Map<number, string[]>>;
  /** By frame and step, this is the `seq` of a wait for child runs that the step has not got past. */
  waits: Map<string, number>;
}

/**
 * Takes a run's journal one entry at a time, and holds what `retrySeed`, `withEarlierChildren`, a fork and the search for
 * lost checkouts read of it. The first reading leaves out all large values. If `withLastingValues` then gives another
 * digest, the journal must be read into that one too.
 */
export class JournalDigest {
  readonly entries: JournalEntry[] = [];
  /** This is the size of `entries`. */
  bytes = 0;
  readonly #scopes: ScopeTree;
  readonly #run: RunSnapshot;
  readonly #records: Seed;
  readonly #maxSmallBytes: number;
  readonly #wanted: Wanted | undefined;
  /** The chart writes a `skippedOutput` at these entries, whatever their type. */
  readonly #skips: ReadonlySet<number | undefined>;
  readonly #begun = new Set<string>();
  readonly #waits = new Map<string, number>();
  /** This says where each object of writes that lacks large values is in the journal, and which keys it lacks. */
  readonly #gaps = new Map<JsonObject, { seq: number; position: number; keys: string[] }>();

  /** A written value of up to `maxSmallBytes` is always held, so that most journals are read only once. */
  constructor(scopes: ScopeTree, run: RunSnapshot, maxSmallBytes = 256, wanted?: Wanted) {
    this.#maxSmallBytes = maxSmallBytes;
    this.#scopes = scopes;
    this.#run = run;
    this.#records = recordsOf(run);
    this.#wanted = wanted;
    this.#skips = new Set(run.context.steps.map(({ skippedAt }) => skippedAt));
  }

  add(entry: JournalEntry): void {
    const { seq, at } = entry;
    const filler: JournalEntry = { type: 'run.started', seq, at };
    const held = this.#shorten(entry) ?? (this.#skips.has(seq) ? filler : undefined);
    if (!held) return;
    this.entries.push(held);
    this.bytes += roughSizeInMemory(held);
  }

  /** Returns the digest for a second reading, or undefined if this one lacks nothing that is needed. */
  withLastingValues(purpose: 'retry' | 'fork'): JournalDigest | undefined {
    const wanted: Wanted = { writes: this.#lastingWrites(), waits: purpose === 'retry' ? this.#waits : new Map() };
    if (wanted.writes.size + wanted.waits.size === 0) return undefined;
    return new JournalDigest(this.#scopes, this.#run, this.#maxSmallBytes, wanted);
  }

  /** Finished rounds are kept or dropped together, so what a step overrides in a later one of them is never needed. */
  #lastingWrites(): Wanted['writes'] {
    const lasting: Wanted['writes'] = new Map();
    const overridden = new Set<string>();
    const contributions = this.#gaps.size > 0 ? contributionsOf(this.#scopes, this.#records, this.entries) : [];
    for (const { frame = rootFrame, step, writes } of contributions.reverse()) {
      // Whether a fork's change to the state lasts depends on the keys that were written before it.
      if (step === undefined) overridden.clear();
      const gap = this.#gaps.get(writes);
      if (!gap) continue;
      const rounds = finishedRoundsOf(this.#scopes, this.#records, frame);
      const keys = gap.keys.filter((key) => {
        if (step === undefined || rounds === undefined) return true;
        if (reducerFor(this.#scopes.of(frame).steps.get(step), key) !== 'override') return true;
        const name = JSON.stringify([rounds, step, key]);
        return !overridden.has(name) && overridden.add(name);
      });
      if (keys.length > 0) lasting.set(gap.seq, (lasting.get(gap.seq) ?? new Map()).set(gap.position, keys));
    }
    return lasting;
  }

  #shorten(entry: JournalEntry): JournalEntry | undefined {
    const frame = entry.frame ?? rootFrame;
    if (entry.type === 'step.began') {
      return !this.#begun.has(entry.step) && this.#begun.add(entry.step) ? entry : undefined;
    }
    // Of an item whose frame is gone, only the commit of a checkout still matters.
    const isGone = !seedIn(this.#records, this.#scopes.stateOwnerOf(frame));
    if (isGone && !writesIn(entry).some(({ writes }) => 'commit_sha' in writes)) return undefined;

    let position = 0;
    const shortened = <Writer extends { writes?: JsonObject }>(writer: Writer): Writer =>
      writer.writes ? { ...writer, writes: this.#shortenWrites(writer.writes, entry.seq, position++) } : writer;
    switch (entry.type) {
      case 'run.created': {
        const fork = entry.fork && { runId: entry.fork.runId, steps: [] };
        return fork && { ...entry, fork: { ...fork, contributions: writesIn(entry).map(shortened) } };
      }
      case 'run.retried':
        return { ...entry, seed: outlineOf(entry.seed) };
      case 'run.finished':
      case 'step.done':
        for (const { step } of entry.results) this.#waits.delete(`${frame} ${step}`);
        return { ...entry, results: entry.results.map(shortened) };
      case 'step.skipped':
        return shortened(entry);
      case 'step.suspended': {
        const key = `${frame} ${entry.step}`;
        const { memo, spawns, wait, ...rest } = shortened(entry);
        const awaitsChildren = wait.kind === 'tasks' && spawns?.at(-1)?.kind === 'child';
        if (awaitsChildren && seedIn(this.#records, frame)) this.#waits.set(key, entry.seq);
        if (this.#wanted?.waits.get(key) === entry.seq) return { ...rest, wait, memo, spawns: spawns?.slice(-1) };
        return rest.writes && { ...rest, wait: { kind: 'tasks', ids: [] } };
      }
      case 'task.ended':
        return entry.seq > (this.#wanted?.waits.get(`${frame} ${entry.step}`) ?? Infinity) ? entry : undefined;
      case 'block.began':
        return { ...entry, items: undefined };
      case 'step.failed':
        return { ...entry, error: '' };
      case 'worker.lost':
        return entry;
      case 'timer.fired':
        return entry.timer === 'timeout' ? entry : undefined;
      default:
        return undefined;
    }
  }

  #shortenWrites(writes: JsonObject, seq: number, position: number): JsonObject {
    const lasting = new Set(this.#wanted?.writes.get(seq)?.get(position));
    const keys: string[] = [];
    const held = Object.entries(writes).filter(([key, value]) => {
      const isHeld = lasting.has(key) || roughSizeInMemory(value) <= this.#maxSmallBytes;
      if (!isHeld) keys.push(key);
      return isHeld;
    });
    if (keys.length === 0) return writes;
    const shortened = Object.fromEntries(held);
    this.#gaps.set(shortened, { seq, position, keys });
    return shortened;
  }
}

/** Of an earlier retry, it only matters which steps, rounds and waits it kept. */
function outlineOf(seed: Seed): Seed {
  const ofRecord = ({ status, block, memo }: StepRecord): StepRecord => ({
    status,
    ...(block && { block: { next: block.next, since: block.since, open: [], kept: [] } }),
    ...(memo !== undefined && { memo: null }),
  });
  const ofFrame = ({ steps }: FrameSeed): FrameSeed => ({ steps: steps.map(ofRecord) });
  const frames = Object.entries(seed.frames ?? {}).map(([key, frame]) => [key, ofFrame(frame)]);
  return { ...ofFrame(seed), frames: Object.fromEntries(frames) };
}
