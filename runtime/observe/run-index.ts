import type { LoopItem, StepAttempt } from '../../machines/attempt.ts';
import type { Chart, RunSnapshot } from '../../machines/chart/chart.ts';
import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { isOpen, type RunContext, recordOf, type StepRecord } from '../../machines/chart/context.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import { childKey, type FrameSnapshot, isActive, rootFrame } from '../../machines/chart/frame.ts';
import { labelOfItem } from '../../machines/chart/items.ts';
import { shortErrorLength, shorten } from '../../machines/errors.ts';
import type { JsonObject } from '../../machines/json.ts';

/** Errors are kept whole until they have this many characters together. Later ones are shortened. */
const maxErrorCharacters = 4 * 2 ** 20;

/** What is remembered of a frame until it ends. */
interface OpenFrame {
  context?: RunContext;
  label: string;
  /** These are the latest attempts of its steps. */
  attempts: Map<IndexedStep, StepAttempt>;
  /** By step id, this is the address of the latest step in or below the frame that has failed. */
  failed: Map<string, string>;
}

/**
 * Lists all the attempts, items and rounds of one run. A snapshot forgets those that have finished, so the index is
 * built by replaying the journal. It takes entries one at a time, and so can follow a run that is still going.
 */
export class RunIndex {
  /** These are in the order in which they began. */
  readonly attempts: StepAttempt[] = [];
  /** These are by the key of their frame. An item that runs again replaces its earlier entry. */
  readonly items = new Map<string, LoopItem>();
  /** This is the `seq` of the last entry that has been added. */
  seq = 0;
  readonly #chart: Chart;
  readonly #frames = new Map<string, OpenFrame>();
  readonly #begunBlocks = new Set<string>();
  #snapshot: RunSnapshot;
  #now = '';
  #runRetries = 0;
  #errorCharacters = 0;

  constructor(chart: Chart, input: JsonObject) {
    this.#chart = chart;
    this.#snapshot = chart.begin(input);
  }

  add(entry: JournalEntry): void {
    const frame = entry.frame ?? rootFrame;
    this.seq = entry.seq;
    this.#now = new Date(entry.at).toISOString();
    if (entry.type === 'run.retried') this.#runRetries++;
    if (entry.type === 'block.began') this.#forgetEarlierItems(frame, entry.step, entry.resumes);
    if (entry.type === 'round.judged') this.#noteVerdict(frame, entry.step, entry.unmet);
    if (entry.type === 'worker.lost' && entry.step === undefined && entry.error === undefined) this.#restart(frame);
    this.#snapshot = this.#chart.advance(this.#snapshot, entry, (key, _, snapshot) => this.#observe(key, snapshot));
  }

  #observe(key: string, snapshot: FrameSnapshot): void {
    const { context, machine } = snapshot;
    if (machine.value === 'queued') return;
    const frame = this.#frames.get(key) ?? this.#open(key);
    const before = frame.context?.steps;
    frame.context = context;
    for (const step of before === context.steps ? [] : this.#chart.scopes.of(key).steps.all) {
      const record = recordOf(context, step);
      if (!step.block && record !== before?.[step.index]) this.#follow(key, frame, step, record);
    }
    if (isActive(snapshot)) return;
    this.#frames.delete(key);
    const item = this.items.get(key);
    if (!item) return;
    Object.assign(item, { status: machine.value, finishedAt: this.#now });
    if (item.status !== 'failed') return;
    item.error = this.#bounded(context.failure?.error ?? context.error);
    const id = context.failure?.steps.at(-1);
    if (id !== undefined) {
      item.failedStep = { id, address: frame.failed.get(id) ?? this.#chart.scopes.addressOf(key, id) };
    }
  }

  #bounded(error: string | null): string | null {
    if (error === null) return null;
    this.#errorCharacters += error.length;
    if (this.#errorCharacters <= maxErrorCharacters) return error;
    // A slice of a string keeps the whole string in memory, and a clone does not.
    return structuredClone(shorten(error, shortErrorLength));
  }

  #open(key: string): OpenFrame {
    const { scopes } = this.#chart;
    const parent = scopes.parentOf(key);
    const outer = parent && this.#frames.get(parent.frame);
    let label = outer?.label ?? '';
    if (parent && outer?.context && parent.step.block?.type !== 'once') {
      const items = recordOf(outer.context, parent.step).block?.items;
      label += `${label && ', '}${items ? labelOfItem(items, parent.index) : `round ${parent.index}`}`;
      const blockId = parent.step.id;
      const address = scopes.addressOf(key, blockId);
      this.items.set(key, { blockId, address, label, ...this.#beginning() });
    }
    const frame: OpenFrame = { label, attempts: new Map(), failed: new Map() };
    this.#frames.set(key, frame);
    return frame;
  }

  #beginning(): { status: 'running'; error: null; startedAt: string; finishedAt: null } {
    return { status: 'running', error: null, startedAt: this.#now, finishedAt: null };
  }

  /** Begins or ends an attempt, according to the step's new record. */
  #follow(key: string, frame: OpenFrame, step: IndexedStep, record: StepRecord): void {
    const isUnderway = isOpen(record) && (record.call ?? record.wait) !== undefined;
    const latest = frame.attempts.get(step);
    const attempt = latest?.finishedAt === null ? latest : isUnderway && this.#begin(key, frame, step, record);
    if (!attempt) return;
    if (isUnderway) {
      attempt.status = record.status === 'suspended' ? 'suspended' : 'running';
      return;
    }
    attempt.finishedAt = this.#now;
    if (record.status === 'completed' || record.status === 'cancelled') {
      attempt.status = record.status;
    } else if (record.interruptions !== undefined) {
      attempt.status = 'interrupted';
    } else {
      // A step that is still running has failed this attempt, and waits for its next.
      Object.assign(attempt, { status: 'failed', error: this.#bounded(record.error ?? null) });
      for (const each of this.#chart.scopes.chainOf(key)) this.#frames.get(each)?.failed.set(step.id, attempt.address);
    }
  }

  #begin(key: string, frame: OpenFrame, step: IndexedStep, record: StepRecord): StepAttempt {
    const earlier = frame.attempts.get(step);
    const attempt: StepAttempt = {
      seq: this.attempts.length + 1,
      since: this.seq,
      stepId: step.id,
      address: this.#chart.scopes.addressOf(key, step.id),
      label: frame.label,
      attempt: record.attempts ?? 1,
      restarts: earlier?.status === 'interrupted' && record.interruptions !== undefined ? earlier.restarts + 1 : 0,
      runRetries: this.#runRetries,
      lostWorkers: this.#lostWorkersAround(key) || undefined,
      block: this.#repeatedBlockAround(key),
      ...this.#beginning(),
    };
    this.attempts.push(attempt);
    frame.attempts.set(step, attempt);
    return attempt;
  }

  /** A frame that has lost its worker starts again with no event for its open steps, unless it is already ending. */
  #restart(key: string): void {
    if (this.#frames.get(key)?.context?.outcome !== undefined) return;
    for (const [each, { attempts }] of this.#frames) {
      if (!this.#chart.scopes.chainOf(each).includes(key)) continue;
      for (const attempt of attempts.values()) {
        if (attempt.finishedAt === null) Object.assign(attempt, { status: 'interrupted', finishedAt: this.#now });
      }
      attempts.clear();
      if (each === key) continue;
      this.#frames.delete(each);
      this.items.delete(each);
    }
  }

  #lostWorkersAround(key: string): number {
    const counts = this.#chart.scopes.chainOf(key).map((each) => this.#frames.get(each)?.context?.restarts ?? 0);
    return counts.reduce((sum, count) => sum + count, 0);
  }

  #repeatedBlockAround(key: string): StepAttempt['block'] {
    const parent = this.#chart.scopes.parentOf(key);
    const context = parent && this.#frames.get(parent.frame)?.context;
    if (!context) return undefined;
    const { attempts = 1 } = recordOf(context, parent.step);
    return attempts > 1 ? { id: parent.step.id, attempt: attempts } : this.#repeatedBlockAround(parent.frame);
  }

  #noteVerdict(key: string, id: string, unmet: string | undefined): void {
    const step = this.#chart.scopes.of(key).steps.get(id);
    const context = this.#frames.get(key)?.context;
    const next = context && recordOf(context, step).block?.next;
    const round = this.items.get(childKey(key, step, (next ?? 0) - 1));
    if (round) round.unmet = this.#bounded(unmet ?? null) ?? undefined;
  }

  /** A block that begins anew drops all its items. An `each` that resumes drops those that did not complete. */
  #forgetEarlierItems(key: string, id: string, resumes: boolean | undefined): void {
    const { scopes } = this.#chart;
    const step = scopes.of(key).steps.get(id);
    const name = childKey(key, step, 0);
    const hasBegun = this.#begunBlocks.has(name);
    this.#begunBlocks.add(name);
    if (!hasBegun || (resumes && step.block?.type !== 'each')) return;
    for (const [itemKey, { status }] of this.items) {
      const isChild = (each: string): boolean => {
        const parent = scopes.parentOf(each);
        return parent?.frame === key && parent.step === step;
      };
      const isDropped = resumes ? status !== 'completed' && isChild(itemKey) : scopes.chainOf(itemKey).some(isChild);
      if (isDropped) this.items.delete(itemKey);
    }
  }
}
