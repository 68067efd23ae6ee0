/**
 * The rules for blocks, loops, handlers, `if` and `ask`, as an oracle for the compiled statecharts. It shares no code
 * with the engine. It keeps every item and round as an object, and applies every rule until nothing changes.
 */
import { handlersOf, type NestedStep, type PlannedScope, stepsIn, withLoopInside } from './planned-scope.ts';
import { type Ending, Planner } from './planner.ts';

type Outcome = 'completed' | 'failed' | 'cancelled';

export interface Failure {
  /** These are the step that failed and the blocks around it. */
  steps: string[];
  mayRetry: boolean;
  isGuard?: boolean;
}

/** A step that is open, under the name by which a user would kill or answer it. */
export interface OpenStep {
  address: string;
  step: NestedStep;
  scope: ScopeRun;
  block?: BlockRun;
}

export class RunPlanner {
  now = 0;
  /** Counts the instants, each of which begins with one thing that happens to the run. */
  instant = 0;
  /** Two things fell in one instant, and no rule says which comes first. The planner then predicts nothing more. */
  hasRaced = false;
  /** These steps have begun, and have not been undone since. */
  starts: { id: string; scope: ScopeRun }[] = [];
  readonly root: ScopeRun;
  #cancels = 0;

  constructor(template: PlannedScope, now: number) {
    this.now = now;
    this.root = new ScopeRun(this, template, []);
    this.happen(() => {});
  }

  get open(): OpenStep[] {
    return this.root.open;
  }

  get nextDeadline(): number {
    return Math.min(...this.open.map(({ block }) => block?.deadline ?? Number.POSITIVE_INFINITY));
  }

  happen(event: () => void): void {
    this.instant++;
    event();
    while (this.root.advance());
    for (const { step, scope, block } of this.open) if (!block) scope.noteStart(step);
  }

  reachDeadline(): void {
    this.now = this.nextDeadline;
    const due = this.open.filter(({ block }) => block?.deadline === this.now);
    this.hasRaced ||= due.length > 1;
    this.happen(() => due[0].block.reachDeadline());
  }

  cancel(): void {
    this.happen(() => (++this.#cancels === 1 ? this.root.stop('cancelled') : this.root.abort()));
  }

  retry(): void {
    this.#cancels = 0;
    this.happen(() => this.root.reopen([]));
  }

  /** The planner goes on as the fork. */
  fork(fromStep: string | undefined): void {
    this.#cancels = 0;
    this.starts = [];
    this.root.hasFinishedSteps = false;
    this.happen(() => this.root.reopen(fromStep ? [fromStep] : []));
  }
}

/** One execution of a list of steps and its handlers: the run, a plain block, an item or a round. */
export class ScopeRun {
  phase: 'steps' | 'stopping' | 'handlers' | 'ended' = 'steps';
  outcome: Outcome;
  failure: Failure | undefined;
  hasFinishedSteps = false;
  readonly run: RunPlanner;
  readonly scope: PlannedScope;
  readonly indices: number[];
  readonly parent: BlockRun | undefined;
  readonly plan: Planner;
  readonly #blocks = new Map<string, BlockRun>();
  readonly #writes = new Map<string, string>();
  readonly #started = new Set<string>();
  readonly #undone = new Set<string>();
  #handlers: NestedStep[] = [];
  #endedBy: string | undefined;

  constructor(run: RunPlanner, scope: PlannedScope, indices: number[], parent?: BlockRun) {
    this.run = run;
    this.scope = scope;
    this.indices = indices;
    this.parent = parent;
    this.plan = new Planner([{ id: 'entry', kind: 'trigger', edges: [] }, ...scope.steps], 'entry');
  }

  get #current(): NestedStep[] {
    return this.phase === 'steps' ? this.plan.open : this.phase === 'handlers' ? this.#handlers.slice(0, 1) : [];
  }

  get open(): OpenStep[] {
    if (this.phase === 'ended') return [];
    const path = this.indices.map((index) => `[${index}]`).join('');
    const own = this.#current.map((step) => ({ address: step.id + path, step, scope: this }));
    const inner = [...this.#blocks.values()].flatMap((block) => block.running.flatMap((each) => each.open));
    return [...own.map((each) => ({ ...each, block: this.#blocks.get(each.step.id) })), ...inner];
  }

  /** Returns what the steps wrote that reaches the state around this scope. */
  get writes(): string[] {
    return [...this.#writes.values(), ...[...this.#blocks.values()].flatMap((block) => block.writes)];
  }

  get holdsUndone(): boolean {
    return this.#undone.size > 0 || this.scope.steps.some(({ id }) => this.#blocks.get(id)?.holdsUndone);
  }

  get #chain(): ScopeRun[] {
    return [this, ...(this.parent ? this.parent.scope.#chain : [])];
  }

  noteStart({ id, undoes }: NestedStep): void {
    this.run.starts.push({ id, scope: this });
    if (undoes) this.#undone.add(undoes);
  }

  #startsOf(id: string) {
    return this.run.starts.filter((start) => start.id === id && start.scope.#chain.includes(this));
  }

  /** Ends an open step. A step that completes may write one value. */
  finish(step: NestedStep, ending: Ending, written?: string): void {
    if (written) this.#writes.set(step.id, written);
    if (ending.type === 'terminal' && this.phase === 'steps') this.#endedBy = step.id;
    if (this.phase === 'steps') {
      this.plan.finish(step, ending);
      return;
    }
    this.#handlers.shift();
    if (step.undoes && ['ok', 'route', 'terminal'].includes(ending.type)) {
      const undone = this.#startsOf(step.undoes);
      this.run.starts = this.run.starts.filter((start) => !undone.includes(start));
    }
  }

  fail(step: NestedStep, failure: Failure): void {
    if (failure.isGuard || !step.continueOnFail) this.#noteFailure(step, failure, this.outcome === 'completed');
    this.finish(step, { type: failure.isGuard ? 'guard' : 'failed' });
  }

  /** The first failure counts, but a later guard is not lost. */
  #noteFailure({ id }: NestedStep, failure: Failure, changesOutcome: boolean): void {
    if (changesOutcome) this.outcome = 'failed';
    if (changesOutcome || this.phase === 'steps') this.failure ??= { ...failure, steps: [id, ...failure.steps] };
    if (failure.isGuard) this.failure = { steps: [], mayRetry: false, ...this.failure, isGuard: true };
  }

  answer(step: NestedStep, route: string): void {
    const isNamed = this.#chain.some(({ parent }) => parent?.step.repeat?.until.some((each) => each.step === step.id));
    const isDrawn = this.scope.steps.some(({ edges }) =>
      edges.some(({ sourceStepIds: [first], routeKey }) => first === step.id && routeKey === route),
    );
    if (route === 'approved' || isNamed || isDrawn) this.finish(step, { type: 'route', route });
    else this.fail(step, { steps: [], mayRetry: false });
  }

  /** A scope whose outcome is already fixed goes on with its handlers. */
  stop(outcome: Outcome): void {
    if (this.phase !== 'steps') return;
    if (this.plan.runStatus === 'open') this.plan.cancel();
    this.#beginEnding(outcome);
  }

  abort(): void {
    for (const block of this.#blocks.values()) for (const inner of block.running) inner.abort();
    if (this.phase === 'steps') this.plan.cancel();
    if (this.outcome !== 'failed') this.outcome = 'cancelled';
    this.phase = 'ended';
  }

  #beginEnding(outcome: Outcome): void {
    this.phase = 'stopping';
    this.outcome = outcome;
    this.hasFinishedSteps = outcome === 'completed';
    for (const block of this.#blocks.values()) block.cancel();
  }

  /** Applies one rule, and says whether there was one to apply. */
  advance(): boolean {
    if (this.phase === 'ended') return false;
    if (this.phase === 'steps' && this.plan.runStatus !== 'open') {
      this.#beginEnding(this.plan.runStatus);
      return true;
    }
    const unstarted = this.#current.find(({ id }) => !this.#started.has(id));
    if (unstarted) this.#start(unstarted);
    if (unstarted || [...this.#blocks.values()].some((block) => block.advance())) return true;
    if (this.phase === 'stopping' && [...this.#blocks.values()].every(({ running }) => running.length === 0)) {
      this.#beginHandlers();
      return true;
    }
    if (this.phase !== 'handlers' || this.#handlers.length > 0) return false;
    this.phase = 'ended';
    return true;
  }

  /** A block that was failing when it was stopped still fails its scope, unless the caller cancelled the run. */
  #beginHandlers(): void {
    for (const step of this.scope.steps) {
      const failure = this.#blocks.get(step.id)?.lateFailure;
      if (!failure) continue;
      const changesOutcome = this.outcome === 'completed' || (this.outcome === 'cancelled' && Boolean(this.parent));
      this.#noteFailure(step, failure, changesOutcome);
      if (changesOutcome) this.hasFinishedSteps = false;
    }
    this.phase = 'handlers';
    this.#handlers = this.outcome === 'completed' ? [...this.scope.finally] : handlersOf(this.scope);
  }

  #start(step: NestedStep): void {
    this.#started.add(step.id);
    const kept = this.#blocks.get(step.id);
    const { if: condition = true } = step;
    const holds =
      typeof condition === 'boolean'
        ? condition
        : (this.plan.statuses[condition.stepId] === 'completed') === condition.hasCompleted;
    if (step.undoes && this.#startsOf(step.undoes).length === 0) this.finish(step, { type: 'skipped' });
    else if (!holds && !kept) this.finish(step, { type: step.optional ? 'waived' : 'skipped' });
    else if (step.inside) {
      const block = kept ?? new BlockRun(this, withLoopInside(step));
      this.#blocks.set(step.id, block);
      block.begin();
    }
  }

  /** Keeps what has settled, but for the steps in `redo` and those that were undone, with all that follows them. */
  reopen(redo: string[]): void {
    const ids = [...redo, ...this.#undone];
    const holds = ({ inside }: NestedStep) => stepsIn(inside).some(({ id }) => ids.includes(id));
    const whole = this.scope.steps.filter(
      (step) => ids.includes(step.id) || (holds(step) && withLoopInside(step).each),
    );
    const partly = this.scope.steps.filter((step) => holds(step) || this.#blocks.get(step.id)?.holdsUndone);
    const drop = (id: string) => {
      this.#blocks.delete(id);
      this.#writes.delete(id);
    };
    for (const { id } of handlersOf(this.scope)) drop(id);
    this.#started.clear();
    this.#undone.clear();
    this.failure = undefined;
    for (const block of this.#blocks.values()) block.leave();
    if (this.hasFinishedSteps && whole.length + partly.length === 0) {
      this.#beginEnding('completed');
      return;
    }

    // What ended the steps is decided again.
    const enders = this.scope.steps.filter(({ id, kind }) => kind === 'terminal' || id === this.#endedBy);
    const following = this.plan.forget([...whole, ...partly, ...enders].map(({ id }) => id));
    for (const id of [...following, ...[...whole, ...enders].map((step) => step.id)]) drop(id);
    for (const [id, block] of this.#blocks) {
      if (!block.hasSettled || partly.some((step) => step.id === id)) block.reopen(ids);
    }
    Object.assign(this, { phase: 'steps', outcome: undefined, hasFinishedSteps: false });
    this.#endedBy = undefined;
    this.plan.retry();
  }
}

/** One execution of a block, with all of its items or rounds. */
export class BlockRun {
  deadline: number | undefined;
  hasSettled = false;
  readonly scope: ScopeRun;
  readonly step: NestedStep;
  #phase: 'running' | 'backoff' | 'cancelled' | 'idle' = 'idle';
  #children: ScopeRun[] = [];
  /** These are the children that have started and whose end the block has not seen yet. */
  running: ScopeRun[] = [];
  /** These are the items that have finished, and the rounds that have been judged. */
  #finished = new Set<ScopeRun>();
  #failure: Failure | undefined;
  #attempts = 0;
  #maxRounds = 0;
  #timeoutAt: number | undefined;
  #nextRoundAt: number | undefined;
  #hasCompleted = false;
  #activeIn = 0;

  constructor(scope: ScopeRun, step: NestedStep) {
    this.scope = scope;
    this.step = step;
  }

  get writes(): string[] {
    if (!this.step.each) return this.#children.flatMap(({ writes }) => writes);
    return this.#hasCompleted
      ? this.#children.flatMap((item) => (item?.outcome === 'completed' ? item.writes : []))
      : [];
  }

  get holdsUndone(): boolean {
    return !this.step.each && this.#children.at(-1)?.holdsUndone === true;
  }

  get isPausing(): boolean {
    return this.#phase === 'backoff' || (this.#phase === 'running' && this.#nextRoundAt !== undefined);
  }

  /** This is the failure of a block that was stopped, if it would have failed the block's scope. */
  get lateFailure(): Failure | undefined {
    const failure = this.#phase === 'cancelled' ? this.#failure : undefined;
    return failure?.isGuard || (failure && !this.step.continueOnFail && !this.#mayRetry) ? failure : undefined;
  }

  get #mayRetry(): boolean {
    return !this.#failure.isGuard && this.#failure.mayRetry && this.#attempts < (this.step.retry?.maxAttempts ?? 1);
  }

  begin(): void {
    const { timeoutMs, repeat } = this.step;
    const { now, instant } = this.scope.run;
    this.#phase = 'running';
    this.#activeIn = instant;
    this.#attempts++;
    this.#timeoutAt = timeoutMs && now + timeoutMs;
    this.deadline = this.#timeoutAt;
    this.scope.noteStart(this.step);
    const last = this.#children.at(-1);
    const ranOut = this.#finished.has(last) && this.#children.length >= this.#maxRounds;
    if (repeat && (!last || ranOut)) this.#maxRounds = this.#children.length + repeat.max;
    if (!this.step.each) this.#startChild(this.#children.length - (last && !this.#finished.has(last) ? 1 : 0));
  }

  #startChild(position: number): void {
    const { each, repeat, inside } = this.step;
    const { run, indices } = this.scope;
    const path = each ? [...indices, position] : repeat ? [...indices, position + 1] : indices;
    this.#activeIn = run.instant;
    this.#children[position] ??= new ScopeRun(run, inside, path, this);
    this.running.push(this.#children[position]);
  }

  cancel(): void {
    if (this.#phase === 'idle') return;
    this.#phase = 'cancelled';
    this.#stopChildren('cancelled');
  }

  kill(): void {
    this.#phase = 'running';
    this.#fail({ steps: [], mayRetry: false }, 'failed');
    this.#failure.mayRetry = false;
  }

  reachDeadline(): void {
    if (this.#phase === 'backoff') {
      this.#children = [];
      this.begin();
    } else if (this.deadline === this.#timeoutAt) {
      const mayRetry = !stepsIn(this.step.inside, { handlers: true }).some((step) => step.isNotIdempotent);
      this.#fail({ steps: [], mayRetry }, 'failed');
    } else {
      this.#nextRoundAt = undefined;
      this.deadline = this.#timeoutAt;
      this.#startChild(this.#children.length);
    }
  }

  #fail(failure: Failure, outcomeOfOthers: Outcome): void {
    this.#failure ??= failure;
    if (failure.isGuard) this.#failure = { ...this.#failure, isGuard: true };
    this.#stopChildren(outcomeOfOthers);
  }

  #stopChildren(outcome: Outcome): void {
    this.deadline = undefined;
    this.#nextRoundAt = undefined;
    this.scope.run.hasRaced ||= this.running.length > 0 && this.#activeIn === this.scope.run.instant;
    for (const child of this.running) child.stop(outcome);
  }

  advance(): boolean {
    const { each } = this.step;
    const isLive = this.#phase === 'running' && !this.#failure;
    const ended = this.running.find(({ phase }) => phase === 'ended');
    if (ended) {
      this.running = this.running.filter((child) => child !== ended);
      this.#takeEnd(ended, isLive);
      return true;
    }
    if (each && isLive && this.running.length < each.concurrency) {
      const isDue = (item: ScopeRun) => !this.#finished.has(item) && !this.running.includes(item);
      const next = Array.from({ length: each.count }, (_, index) => this.#children[index]).findIndex(isDue);
      if (next >= 0) this.#startChild(next);
      else if (this.running.length === 0) this.#complete();
      if (next >= 0 || this.running.length === 0) return true;
    }
    if (this.running.some((child) => child.advance())) return true;
    if (this.#phase !== 'running' || !this.#failure || this.running.length > 0) return false;
    this.#endFailedAttempt();
    return true;
  }

  #takeEnd(child: ScopeRun, isLive: boolean): void {
    const { each, repeat } = this.step;
    const failure = child.failure ?? (child.outcome === 'failed' ? { steps: [], mayRetry: false } : undefined);
    const isNamed = repeat?.until.some(({ step }) => failure?.steps.includes(step));
    if (failure && (failure.isGuard || !(each?.continues || isNamed))) this.#fail(failure, 'cancelled');
    else if (each && (isLive || child.outcome === 'completed')) this.#finished.add(child);
    else if (isLive && repeat) this.#judge(child);
    else if (isLive) this.#complete();
  }

  #judge(round: ScopeRun): void {
    const { until, delayMs } = this.step.repeat;
    const holds = ({ step, route }: { step: string; route?: string }) =>
      round.plan.statuses[step] === 'completed' && (!route || round.plan.routeOf(step) === route);
    if (round.outcome === 'completed' && until.every(holds)) {
      this.#complete();
      return;
    }
    this.#finished.add(round);
    if (this.#children.length >= this.#maxRounds) this.#fail({ steps: [], mayRetry: true }, 'cancelled');
    else if (!delayMs) this.#startChild(this.#children.length);
    else {
      this.#nextRoundAt = this.scope.run.now + delayMs;
      this.deadline = Math.min(this.#nextRoundAt, this.#timeoutAt ?? Number.POSITIVE_INFINITY);
    }
  }

  #complete(): void {
    this.leave();
    this.hasSettled = true;
    this.#hasCompleted = true;
    this.scope.finish(this.step, { type: 'ok' });
  }

  #endFailedAttempt(): void {
    const failure = this.#failure;
    if (this.#mayRetry) {
      this.#phase = 'backoff';
      this.#failure = undefined;
      this.deadline = this.scope.run.now + this.step.retry.delayMs;
      return;
    }
    this.leave();
    this.hasSettled = Boolean(this.step.continueOnFail && !failure.isGuard);
    this.scope.fail(this.step, failure);
  }

  /** The block's attempt is over, and nothing in it goes on. */
  leave(): void {
    this.#phase = 'idle';
    this.running = [];
    this.#failure = undefined;
    this.deadline = undefined;
    this.#nextRoundAt = undefined;
  }

  /** Completed items and judged rounds are kept. An item whose failure was tolerated starts over. */
  reopen(redo: string[]): void {
    const last = this.#children.at(-1);
    const isRedone = this.holdsUndone || stepsIn(this.step.inside).some(({ id }) => redo.includes(id));
    if (this.step.repeat && isRedone) this.#finished.delete(last);
    for (const [position, child] of [...this.#children.entries()].filter(([, each]) => each)) {
      if (!this.#finished.has(child)) child.reopen(redo);
      else if (this.step.each && child.outcome !== 'completed') this.#children[position] = undefined;
    }
    this.hasSettled = false;
    this.#hasCompleted = false;
    this.#attempts = 0;
  }
}
