import { own } from '../json.ts';
import { guardFailure } from './attempts.ts';
import { framesOf, isLive } from './blocks.ts';
import type { IndexedStep } from './chart-step.ts';
import { initialContext, type Pin, type RunContext, recordOf, type StepRecord, updateStep } from './context.ts';
import type { ChartEvent, FrameEnd, JournalEntry, Stamp } from './events.ts';
import { childKey, type FrameSnapshot, isActive, type RunSnapshot, rootFrame } from './frame.ts';
import { FrameView } from './frame-view.ts';
import { pinnedFrameOf, restartAttempt, restartedContext } from './pins.ts';
import { withChangedContext } from './scope-chart.ts';
import type { ScopeTree } from './scope-tree.ts';
import { StateBag } from './state-bag.ts';
import { uploadsIn } from './uploads.ts';
import { closeBlockDrafts } from './writes.ts';

type EntryOf<Type> = Extract<JournalEntry, { type: Type }>;

export type FrameObserver = (frame: string, event: ChartEvent, snapshot: FrameSnapshot) => void;

/**
 * Applies one journal entry to a run that has blocks, handlers or workers. It is the actor system of the run's frames: it gives
 * the entry to its frame, starts and stops the child frames that the blocks' records ask for, and tells a block when one
 * of its frames has ended. It decides nothing itself, and it does not change the snapshot that it starts from.
 */
export class FrameTree {
  readonly #scopes: ScopeTree;
  readonly #observe: FrameObserver | undefined;
  readonly #frames: Map<string, FrameSnapshot>;
  #root: FrameSnapshot;
  #stamp: Stamp = { seq: 0, at: 0 };
  /** Events between frames wait here, because a chain of frames that end at once would otherwise overflow the stack. */
  readonly #queue: [frame: string, event: ChartEvent][] = [];

  constructor(scopes: ScopeTree, run: RunSnapshot, observe?: FrameObserver) {
    this.#scopes = scopes;
    this.#observe = observe;
    this.#root = run;
    this.#frames = new Map(run.frames);
  }

  apply(entry: JournalEntry): RunSnapshot {
    const frame = entry.frame ?? rootFrame;
    this.#stamp = { seq: entry.seq, at: entry.at };
    if (entry.type === 'run.aborted') {
      for (const key of [...this.#frames.keys(), rootFrame]) this.#transition(key, entry);
    } else if (entry.type === 'step.cost') {
      this.#addCost(frame, entry);
    } else if (entry.type === 'step.claimed' || entry.type === 'step.reported' || entry.type === 'step.delayed') {
      this.#noteRemoteCall(frame, entry);
    } else if (entry.type === 'worker.lost') {
      this.#loseWorker(frame, entry);
    } else {
      if (entry.type === 'step.began' || entry.type === 'block.began') this.#noteStart(frame, entry.step);
      this.#queue.push([frame, entry]);
    }
    // The loop also visits the events that it appends.
    for (const [key, event] of this.#queue) this.#deliver(key, event);
    return this.#snapshot();
  }

  #snapshot(): RunSnapshot {
    const { machine, context, timers } = this.#root;
    return { machine, context, timers, frames: this.#frames };
  }

  #get(key: string): FrameSnapshot | undefined {
    return key === rootFrame ? this.#root : this.#frames.get(key);
  }

  #set(key: string, frame: FrameSnapshot): void {
    if (key === rootFrame) this.#root = frame;
    else this.#frames.set(key, frame);
  }

  #change(key: string, change: (context: RunContext) => Partial<RunContext>): void {
    const frame = this.#get(key);
    if (frame) this.#set(key, withChangedContext(frame, change(frame.context)));
  }

  #deliver(key: string, event: ChartEvent): void {
    const before = this.#get(key);
    const after = this.#transition(key, event);
    if (!before || !after) return;
    const { steps } = this.#scopes.of(key);
    for (const step of steps.blocks) {
      const [earlier, later] = [recordOf(before.context, step), recordOf(after.context, step)];
      if (earlier !== later) this.#syncChildren(key, step, earlier, later);
    }
    for (const { undoes, ...handler } of steps.undoers) {
      const completed = ({ context }: FrameSnapshot): boolean => recordOf(context, handler).status === 'completed';
      if (undoes !== undefined && completed(after) && !completed(before)) this.#forgetStarts(key, undoes);
    }
    const parent = after.machine.status === 'active' ? undefined : this.#scopes.parentOf(key);
    if (parent) this.#post(parent.frame, this.#endOf(key, after, parent));
  }

  #post(key: string, event: ChartEvent): void {
    this.#queue.push([key, { ...event, ...this.#stamp }]);
  }

  /**
   * Sends an event to one frame's machine, unless the frame has ended. A frame's steps write to the state of the nearest
   * item or of the run, and take events from those that the run has kept. Both are lent to the frame for the transition.
   */
  #transition(key: string, event: ChartEvent): FrameSnapshot | undefined {
    const frame = this.#get(key);
    if (frame?.machine.status !== 'active') return undefined;
    const scope = this.#scopes.of(key);
    const observe = this.#observe;
    const observer = observe && ((sent: ChartEvent, next: FrameSnapshot) => observe(key, sent, next));
    if (key === rootFrame) {
      this.#root = scope.take(frame, event, observer);
      return this.#root;
    }
    const owner = this.#scopes.stateOwnerOf(key);
    const { state, drafts } = (this.#get(owner) ?? frame).context;
    const { kept } = this.#root.context;
    const taken = scope.take(withChangedContext(frame, { state, drafts, kept }), event, observer);
    const written = { state: taken.context.state, drafts: taken.context.drafts };
    this.#set(
      key,
      withChangedContext(taken, { kept: [], ...(owner !== key && { state: StateBag.empty, drafts: [] }) }),
    );
    if (owner !== key && (written.state !== state || written.drafts !== drafts)) this.#change(owner, () => written);
    if (taken.context.kept !== kept) this.#change(rootFrame, () => ({ kept: taken.context.kept }));
    return this.#get(key);
  }

  #syncChildren(key: string, step: IndexedStep, before: StepRecord, after: StepRecord): void {
    const wanted = new Set(framesOf(after));
    for (const index of framesOf(before)) if (!wanted.has(index)) this.#remove(childKey(key, step, index));
    const wasOpen = new Set(before.block?.open);
    const failure = after.block?.failure;
    // A failure that names no inner step is the block's own, such as its timeout. Its frames then fail with it.
    const stop = { type: 'frame.stop', error: failure?.steps.length === 0 ? failure.error : undefined } as const;
    for (const index of after.block?.open ?? []) {
      if (!wasOpen.has(index)) this.#start(childKey(key, step, index), after.block?.since === before.block?.since);
      if (!isLive(after) && (isLive(before) || !wasOpen.has(index))) this.#post(childKey(key, step, index), stop);
    }
  }

  /** A frame that a retry or a fork has kept goes on from its records. Any other starts from nothing. */
  #start(key: string, mayResume: boolean): void {
    if (!mayResume || this.#frames.get(key)?.machine.value !== 'queued') {
      const scope = this.#scopes.of(key);
      const { input, unregistered, dryRun } = this.#root.context;
      this.#remove(key);
      this.#set(key, scope.queued({ ...initialContext(scope.steps, input), unregistered, dryRun }));
    }
    this.#post(key, { type: 'run.started' });
  }

  #remove(key: string): void {
    for (const child of this.#childrenOf(key)) this.#remove(child);
    this.#frames.delete(key);
  }

  #childrenOf(key: string): string[] {
    const frame = this.#get(key);
    if (!frame) return [];
    return this.#scopes
      .of(key)
      .steps.blocks.flatMap((step) =>
        framesOf(recordOf(frame.context, step)).map((index) => childKey(key, step, index)),
      );
  }

  #endOf(key: string, { machine, context }: FrameSnapshot, parent: { step: IndexedStep; index: number }): FrameEnd {
    const { step, index } = parent;
    const end: FrameEnd = { type: 'frame.ended', step: step.id, index, status: machine.value as FrameEnd['status'] };
    const sole = this.#scopes.of(key).steps.find(step.id);
    if (end.status === 'failed' || context.failure?.isGuard) {
      // A block around one step has that step's id, so the error need not name it a second time.
      const error = (sole && context.failure?.steps[0] === sole.id && recordOf(context, sole).error) || context.error;
      end.failure = { steps: [], mayRetry: false, ...context.failure, error: error ?? context.failure?.error ?? '' };
    } else if (step.block?.type === 'each' && step.outputKey !== undefined) {
      end.output = sole ? context.state.get(step.outputKey) : context.state.toJSON();
    }
    if (step.block?.type === 'repeat') end.outcomes = new FrameView(this.#scopes, this.#snapshot(), key).ownOutcomes();
    if (step.block?.type === 'each' && this.#scopes.recorderIds.length > 0) {
      end.files = new FrameView(this.#scopes, this.#snapshot(), key).ownFiles();
    }
    const uploads = step.block?.type === 'once' ? [] : uploadsIn(this.#scopes, this.#snapshot(), key);
    if (uploads.length > 0) end.uploads = uploads;
    return end;
  }

  /** A step's cost counts toward each block around it, and through the outermost toward the run. */
  #addCost(frame: string, event: JournalEntry & { type: 'step.cost' }): void {
    const current = this.#get(frame);
    if (frame === rootFrame || (current && isActive(current))) this.#transition(frame, event);
    const parent = this.#scopes.parentOf(frame);
    if (parent) this.#addCost(parent.frame, { ...event, step: parent.step.id });
  }

  /** The first claim also pins the step, or the frame that it shares a worker with, to that worker. */
  #noteRemoteCall(frame: string, entry: EntryOf<'step.claimed' | 'step.reported' | 'step.delayed'>): void {
    const step = this.#scopes.of(frame).steps.get(entry.step);
    const update = (change: (record: StepRecord) => Partial<StepRecord>): void =>
      this.#change(frame, (context) => updateStep(context, step, change(recordOf(context, step))));
    const pinned = pinnedFrameOf(this.#scopes, frame, step);
    const updatePin = (change: (holder: { pin?: Pin }) => { pin?: Pin }): void =>
      pinned === undefined ? update(change) : this.#change(pinned, change);
    if (entry.type === 'step.delayed') {
      update(() => ({ delay: entry.reason }));
    } else if (entry.type === 'step.reported') {
      update(({ claim }) => ({ claim: claim && { ...claim, batches: entry.batch } }));
      const reporter = this.#get(frame)?.context.steps[step.index]?.claim?.worker;
      updatePin(({ pin }) => ({ pin: pin && pin.worker === reporter ? { ...pin, hasFolder: true } : pin }));
    } else {
      const { worker, key, seq: since } = entry;
      update(({ call = 0 }) => ({ claim: { call, worker, key }, delay: undefined }));
      updatePin(({ pin = { worker, since } }) => ({ pin }));
    }
  }

  #loseWorker(key: string, { step: id, error, seq }: EntryOf<'worker.lost'>): void {
    const context = this.#get(key)?.context;
    const owner = this.#scopes.stateOwnerOf(key);
    const lent = this.#get(owner)?.context;
    if (!context || !lent) return;
    const block = this.#scopes.parentOf(key)?.step;
    if (id !== undefined) {
      const step = this.#scopes.of(key).steps.get(id);
      const { steps, state, drafts } = restartAttempt(
        { ...context, state: lent.state, drafts: lent.drafts },
        step,
        seq,
      );
      this.#change(key, () => ({ steps }));
      this.#change(owner, () => ({ state, drafts }));
    } else if (error !== undefined) {
      this.#change(key, () => ({ pin: undefined, lostFiles: true, failure: guardFailure(error) }));
      this.#post(key, { type: block ? 'frame.stop' : 'run.failed', error });
    } else if (context.outcome !== undefined) {
      this.#change(key, () => ({ pin: undefined, lostFiles: true }));
    } else {
      for (const child of this.#childrenOf(key)) this.#remove(child);
      if (block && owner !== key) this.#change(owner, (outer) => closeBlockDrafts(outer, block, 'discard'));
      this.#set(key, this.#scopes.of(key).queued(restartedContext(context)));
      this.#post(key, { type: 'run.started' });
    }
  }

  /** Counts the start of a step that a handler can undo, and notes that of a handler which undoes one. */
  #noteStart(frame: string, id: string): void {
    const { canBeUndone, undoes, uninterruptible } = this.#scopes.of(frame).steps.get(id);
    if (uninterruptible) this.#change(rootFrame, () => ({ uninterruptible }));
    if (canBeUndone) for (const key of this.#scopes.chainOf(frame)) this.#addStarts(key, id, 1);
    if (undoes === undefined) return;
    this.#change(this.#scopes.frameHolding(frame, undoes), ({ undone = [] }) => ({
      undone: [...new Set([...undone, undoes])],
    }));
  }

  /** A handler that has completed has undone every start of the step in the nearest frame that holds that step. */
  #forgetStarts(frame: string, id: string): void {
    const holder = this.#scopes.frameHolding(frame, id);
    const startsIn = (key: string): number => own(this.#get(key)?.context.starts ?? {}, id) ?? 0;
    const count = startsIn(holder);
    for (const key of this.#scopes.chainOf(holder)) this.#addStarts(key, id, -count);
    const inner = this.#childrenOf(holder);
    for (const key of inner) {
      this.#addStarts(key, id, -startsIn(key));
      inner.push(...this.#childrenOf(key));
    }
  }

  #addStarts(key: string, id: string, count: number): void {
    this.#change(key, ({ starts = {} }) => ({ starts: { ...starts, [id]: (own(starts, id) ?? 0) + count } }));
  }
}
