import type { AnyStateMachine } from 'xstate';
import { deepFreeze, type JsonObject } from '../json.ts';
import type { RunStatus } from '../run.ts';
import type { StepTable } from './chart-step.ts';
import type { CompiledChart } from './compile.ts';
import { initialContext, type RunContext, recordOf } from './context.ts';
import { statesFrom } from './contributions.ts';
import type { Completion, FrameSeed, JournalEntry, Seed } from './events.ts';
import {
  activeFrames,
  type FrameSnapshot,
  frameIn,
  type RunSnapshot,
  rootFrame,
  type StepInstance,
  type Timer,
} from './frame.ts';
import { type FrameObserver, FrameTree } from './frame-tree.ts';
import { FrameView } from './frame-view.ts';
import type { FrameCheckpoint } from './scope-chart.ts';
import { ScopeTree } from './scope-tree.ts';
import { StateBag } from './state-bag.ts';
import type { StateTag } from './state-config.ts';

export type { RunSnapshot };

/** A transition pairs an event, as a frame's XState machine received it, with the snapshot that it led to. */
export interface Transition {
  frame: string;
  event: { type: string };
  snapshot: FrameSnapshot;
  /** This is the whole run, after the journal entry that caused the transition. */
  run: RunSnapshot;
}

const noFrames: RunSnapshot['frames'] = new Map();

/** Drives a compiled template as a pure function, which takes a snapshot and an event and returns the next snapshot. */
export class Chart {
  readonly scopes: ScopeTree;
  /** These are the machine and the steps of the template's own scope. */
  readonly machine: AnyStateMachine;
  readonly steps: StepTable;
  /** Whether the template has blocks or handlers. Without them, a run is a single frame that ends at once. */
  readonly unwinds: boolean;
  /** Whether any step can wait for a decision of the engine. */
  readonly hasDecisions: boolean;
  /** Whether any step has or inherits `runsOn`. */
  readonly hasPlacements: boolean;

  constructor(compiled: CompiledChart) {
    this.scopes = new ScopeTree(compiled);
    this.machine = this.scopes.root.machine;
    this.steps = this.scopes.root.steps;
    this.unwinds = compiled.config.states?.ending !== undefined;
    this.hasDecisions = this.scopes.steps.some((step) => step.decidesStart ?? step.block);
    this.hasPlacements = this.scopes.steps.some((step) => step.placement);
  }

  /** Returns the snapshot of a run before the first event of its journal. */
  begin(input: JsonObject): RunSnapshot {
    return withFrames(this.scopes.root.queued(initialContext(this.steps, deepFreeze(input))), noFrames);
  }

  /** Returns the snapshot after one journal entry. Throws if a reducer refuses what the entry writes. */
  advance(run: RunSnapshot, entry: JournalEntry, observe?: FrameObserver): RunSnapshot {
    const { seq, at: now } = entry;
    if (entry.type === 'run.created') {
      const { entry: trigger, unregistered, dryRun, local, fork } = entry;
      const context: RunContext = {
        ...run.context,
        seq,
        now,
        entry: trigger,
        unregistered,
        dryRun,
        ...(local && { local }),
      };
      if (!fork) return withFrames(this.scopes.root.queued(context), noFrames);
      if (this.hasPlacements) {
        const changes = fork.contributions.flatMap(({ step, writes }) =>
          step === undefined ? Object.entries(writes) : [],
        );
        context.forkState = Object.fromEntries(changes);
        if (fork.commits) context.commits = fork.commits;
      }
      return this.#seeded(context, statesFrom(this.scopes, fork, fork.contributions));
    }
    if (entry.type === 'run.retried') {
      const { outcome, failure, cancels, undone, hasFinishedSteps, lostFiles, restarts, ...lasting } = run.context;
      if (entry.actor !== undefined) lasting.retriedBy = [...new Set(lasting.retriedBy).add(entry.actor)];
      return this.#seeded({ ...lasting, seq, now, error: null, drafts: [] }, entry.seed);
    }
    if (this.unwinds || this.hasPlacements) return new FrameTree(this.scopes, run, observe).apply(entry);
    const next = this.scopes.root.take(run, entry, observe && ((event, frame) => observe(rootFrame, event, frame)));
    return withFrames(next, noFrames);
  }

  /** Advances by each entry, and yields every XState transition on the way, for inspectors. */
  *trace(from: RunSnapshot, entries: readonly JournalEntry[]): Generator<Transition> {
    let run = from;
    for (const entry of entries) {
      const traced: Omit<Transition, 'run'>[] = [];
      run = this.advance(run, entry, (frame, event, snapshot) => traced.push({ frame, event, snapshot }));
      if (traced.length === 0) traced.push({ frame: rootFrame, event: entry, snapshot: run });
      for (const transition of traced) yield { ...transition, run };
    }
  }

  /** Says whether these results end every branch of a fan-out. The chart then leaves it in one cheap transition. */
  endsBranches(run: RunSnapshot, results: readonly Completion[], frame = rootFrame): boolean {
    const snapshot = frameIn(run, frame);
    return snapshot !== undefined && this.scopes.of(frame).endsBranches(snapshot, results);
  }

  viewFrom(run: RunSnapshot, frame: string): FrameView {
    return new FrameView(this.scopes, run, frame);
  }

  /** Returns the steps of the run's own frame and of the active frames inside it. */
  instances(run: RunSnapshot): StepInstance[] {
    return activeFrames(run).flatMap(([frame, { context }]) =>
      this.scopes.of(frame).steps.all.map((step) => ({ frame, step, record: recordOf(context, step) })),
    );
  }

  save(run: RunSnapshot): string {
    const saved = this.scopes.root.save(run);
    if (run.frames.size === 0) return JSON.stringify(saved);
    const frames = [...run.frames].map(([key, frame]) => [key, this.scopes.of(key).save(frame)]);
    return JSON.stringify({ ...saved, frames });
  }

  restore(saved: string, input: JsonObject): RunSnapshot {
    const { frames = [], ...root }: FrameCheckpoint & { frames?: [string, FrameCheckpoint][] } = JSON.parse(saved);
    deepFreeze(input);
    const inner = frames.map(([key, frame]) => [key, this.scopes.of(key).restore(frame, input)] as const);
    return withFrames(this.scopes.root.restore(root, input), new Map(inner));
  }

  /** Returns a queued run that has the records and states of a retry or a fork. */
  #seeded(context: RunContext, { frames = {}, ...root }: Seed): RunSnapshot {
    if (root.commits) root.commits = { ...context.commits, ...root.commits };
    const { input, unregistered, dryRun } = context;
    const queued = (key: string, base: RunContext, seed: FrameSeed): FrameSnapshot => {
      const seeded: RunContext = { ...base, ...seed, state: StateBag.from(seed.state ?? {}) };
      return this.scopes.of(key).queued(seeded);
    };
    const inner = Object.entries(frames).map(([key, seed]) => {
      const base = { ...initialContext(this.scopes.of(key).steps, input), unregistered, dryRun };
      return [key, queued(key, base, seed)] as const;
    });
    return withFrames(queued(rootFrame, context, root), new Map(inner));
  }
}

function withFrames({ machine, context, timers }: FrameSnapshot, frames: RunSnapshot['frames']): RunSnapshot {
  return { machine, context, timers, frames };
}

/** Says whether a step in any frame of the run is in a state with this tag. */
export function hasTag(run: RunSnapshot, tag: StateTag): boolean {
  if (run.machine.hasTag(tag)) return true;
  for (const { machine } of run.frames.values()) if (machine.hasTag(tag)) return true;
  return false;
}

export function statusOf(run: RunSnapshot): RunStatus {
  const { value, status } = run.machine;
  if (status !== 'active' || value === 'queued') return value as RunStatus;
  return needsNode(run) || hasTag(run, 'pausing') ? 'running' : 'suspended';
}

/** Says whether some step has a body to execute or a decision to be made, in which case a node must own the run. */
export function needsNode(run: RunSnapshot): boolean {
  return hasTag(run, 'calling') || hasTag(run, 'deciding');
}

/** Returns the earliest timer of any frame. */
export function nextTimer(run: RunSnapshot): (Timer & { frame?: string }) | undefined {
  let first: (Timer & { frame?: string }) | undefined;
  for (const timer of run.timers) if (!first || timer.dueAt < first.dueAt) first = timer;
  for (const [frame, { timers }] of run.frames) {
    for (const timer of timers) if (!first || timer.dueAt < first.dueAt) first = { ...timer, frame };
  }
  return first;
}

/** Returns the rough size of the values that a run holds: its state, and the states, items and results of its blocks. */
export function bytesHeldBy(run: RunSnapshot, scopes: ScopeTree): number {
  const bytesOf = (key: string, { context }: FrameSnapshot): number =>
    scopes
      .of(key)
      .steps.blocks.reduce((sum, step) => sum + (recordOf(context, step).block?.bytes ?? 0), context.state.bytes);
  let bytes = bytesOf(rootFrame, run);
  for (const [key, frame] of run.frames) bytes += bytesOf(key, frame);
  return bytes;
}
