// Gives a run's steps the form that the library, the HTTP API and the console show.
import type { BlockProgress, PipelineRunStep, RemoteStep, StepInLoop, StepState, WaitingFor } from '../run.ts';
import { blockEntry } from '../template/scopes.ts';
import { framesOf } from './blocks.ts';
import type { IndexedStep } from './chart-step.ts';
import { isOpen, pending, recordOf, type StepRecord } from './context.ts';
import { childKey, frameIn, type RunSnapshot, rootFrame, type StepInstance } from './frame.ts';
import { countItems, labelOfItem } from './items.ts';
import { claimOf, hasRemoteCall, workerOf } from './pins.ts';
import type { ScopeChart } from './scope-chart.ts';
import type { ScopeTree } from './scope-tree.ts';
import { TaskList } from './task-list.ts';

/** Formatting a date is half the cost of a run's view, and the steps of a quick run mostly share their second. */
let lastSecond = { start: Number.NaN, text: '' };

export function isoTime(ms: number | null | undefined): string | null {
  if (ms === undefined || ms === null) return null;
  const time = Math.trunc(ms);
  const start = Math.floor(time / 1000) * 1000;
  if (start !== lastSecond.start) lastSecond = { start, text: new Date(start).toISOString().slice(0, -'000Z'.length) };
  return `${lastSecond.text}${String(time - start).padStart(3, '0')}Z`;
}

/** Returns every step of the template once, each block before the steps inside it. */
export function viewSteps(scopes: ScopeTree, run: RunSnapshot): PipelineRunStep[] {
  return new StepViews(scopes, run).ofScope(scopes.root, [rootFrame], undefined);
}

/** The block around a scope, as far as the views of the scope's steps depend on it. */
interface Parent {
  id: string;
  isSkipped: boolean;
}

class StepViews {
  readonly #scopes: ScopeTree;
  readonly #run: RunSnapshot;

  constructor(scopes: ScopeTree, run: RunSnapshot) {
    this.#scopes = scopes;
    this.#run = run;
  }

  /** `frames` are those of the scope's frames that the snapshot holds. */
  ofScope(scope: ScopeChart, frames: readonly string[], parent: Parent | undefined): PipelineRunStep[] {
    const views: PipelineRunStep[] = [];
    for (const step of scope.steps.all) {
      if (step.id === blockEntry) continue;
      const instances = frames.map((frame) => this.#instance(frame, step));
      const shown = mostTelling(instances, (instance) => this.#pauseOf(instance) !== undefined);
      const view: PipelineRunStep = this.#stateOf(step.id, shown, parent);
      if (parent) view.parent = parent.id;
      if (step.handler) view.handler = step.handler;
      const inLoops = parent ? instances.flatMap((instance) => this.#inLoop(instance)) : [];
      if (inLoops.length > 0) view.instances = inLoops;
      if (step.block) views.push(...this.#withInside(view, step, instances, shown));
      else views.push(view);
    }
    return views;
  }

  #withInside(view: PipelineRunStep, step: IndexedStep, all: StepInstance[], shown?: StepInstance): PipelineRunStep[] {
    const scope = this.#scopes.all[step.block?.scope ?? 0] as ScopeChart;
    const frames = all.flatMap((instance) => childrenOf(instance));
    const inside = this.ofScope(scope, frames, { id: step.id, isSkipped: view.status === 'skipped' });
    const block = { ...view, block: progressOf(step, shown?.record ?? pending) };
    const [sole, ...handlers] = inside;
    if (sole?.id !== step.id) return [block, ...inside];
    // A block around one step has that step's id, and the two are shown as one.
    const { route, progress, waitingFor, answeredBy, instances, remote } = sole;
    const pause = view.pause ?? sole.pause;
    return [
      {
        ...block,
        ...(pause && { pause }),
        ...(remote && { remote }),
        route,
        progress,
        waitingFor,
        answeredBy,
        instances,
        block: sole.block ?? block.block,
      },
      ...handlers,
    ];
  }

  #instance(frame: string, step: IndexedStep): StepInstance {
    const snapshot = frameIn(this.#run, frame);
    return { frame, step, record: snapshot ? recordOf(snapshot.context, step) : pending };
  }

  #inLoop(instance: StepInstance): StepInLoop[] {
    const address = this.#scopes.addressOf(instance.frame, instance.step.id);
    if (address === instance.step.id) return [];
    const { id, ...state } = this.#stateOf(instance.step.id, instance);
    return [{ address, label: labelOfFrame(this.#scopes, this.#run, instance.frame), ...state }];
  }

  #stateOf(id: string, instance: StepInstance | undefined, parent?: Parent): StepState & { id: string } {
    const record = instance?.record ?? (parent?.isSkipped ? { status: 'skipped' } : pending);
    const pause = instance && this.#pauseOf(instance);
    return {
      id,
      status: instance && this.#onlyWaits(instance) ? 'suspended' : record.status,
      attempts: record.attempts ?? 0,
      error: record.error ?? null,
      route: record.route ?? null,
      startedAt: isoTime(record.startedAt),
      finishedAt: isoTime(record.finishedAt),
      costCents: record.costCents ?? 0,
      tokens: record.tokens ?? 0,
      progress: record.progress ?? null,
      waitingFor: instance ? waitingFor(instance) : null,
      answeredBy: record.answeredBy ?? null,
      ...(pause && { pause }),
      ...(instance && hasRemoteCall(this.#run, instance) && { remote: this.#remoteOf(instance) }),
    };
  }

  #remoteOf(instance: StepInstance): RemoteStep {
    const { step, record } = instance;
    const { queue = '' } = step.placement ?? {};
    const worker = workerOf(this.#scopes, this.#run, instance);
    if (claimOf(record)) return { queue, worker };
    if (worker === undefined)
      return { queue, waitingFor: record.delay ?? `No worker of the queue "${queue}" has taken it yet` };
    return {
      queue,
      worker,
      waitingFor: record.delay ?? `The worker ${worker}, which has its files, has not taken it yet`,
    };
  }

  #pauseOf({ frame, step, record }: StepInstance): StepState['pause'] {
    if (record.status !== 'running' || record.call !== undefined) return undefined;
    const timer = frameIn(this.#run, frame)?.timers.find(
      (each) => each.step === step.id && (each.timer === 'backoff' || each.timer === 'round'),
    );
    return timer && { before: timer.timer === 'round' ? 'round' : 'attempt', until: isoTime(timer.dueAt) ?? '' };
  }

  /** A block counts as suspended when every open step inside it is. */
  #onlyWaits(instance: StepInstance): boolean {
    const { record } = instance;
    if (record.status !== 'running' || !record.block?.open.length) return record.status === 'suspended';
    return childrenOf(instance).every((frame) =>
      this.#scopes
        .of(frame)
        .steps.all.map((step) => this.#instance(frame, step))
        .every((inner) => !isOpen(inner.record) || this.#onlyWaits(inner)),
    );
  }
}

function childrenOf({ frame, step, record }: StepInstance): string[] {
  return framesOf(record)
    .toSorted((a, b) => a - b)
    .map((index) => childKey(frame, step, index));
}

const mostTellingFirst = ['suspended', 'running', 'paused', 'failed', 'cancelled', 'pending', 'completed', 'skipped'];

/** Of a step's instances in several items, the one that most needs attention stands for them all. */
function mostTelling(
  instances: StepInstance[],
  isPaused: (instance: StepInstance) => boolean,
): StepInstance | undefined {
  const rank = (instance: StepInstance): number =>
    mostTellingFirst.indexOf(isPaused(instance) ? 'paused' : instance.record.status);
  return instances.length > 1
    ? instances.reduce((best, each) => (rank(each) < rank(best) ? each : best))
    : instances[0];
}

/** Names the items and rounds that a frame lies in, such as `round 2, item "unit"`. */
export function labelOfFrame(scopes: ScopeTree, run: RunSnapshot, frame: string): string {
  const labels = scopes.chainOf(frame).flatMap((key) => {
    const parent = scopes.parentOf(key);
    const outer = parent && frameIn(run, parent.frame);
    if (!outer || parent.step.block?.type === 'once') return [];
    if (parent.step.block?.type === 'repeat') return `round ${parent.index}`;
    const items = recordOf(outer.context, parent.step).block?.items;
    return items ? labelOfItem(items, parent.index) : `item ${parent.index}`;
  });
  return labels.reverse().join(', ');
}

function progressOf({ block: settings }: IndexedStep, { block }: StepRecord): BlockProgress {
  if (settings?.type === 'repeat') {
    return {
      type: 'repeat',
      round: Math.max(0, (block?.next ?? 0) - 1),
      max: block?.maxRounds ?? settings.maxRounds ?? 0,
    };
  }
  if (settings?.type !== 'each') return { type: 'steps' };
  const { items, completed = 0, failed = 0 } = block ?? {};
  return { type: 'each', total: items ? countItems(items) : completed + failed, completed, failed };
}

function waitingFor({ step: { policy }, record: { wait, tasks } }: StepInstance): WaitingFor | null {
  if (!wait) return null;
  const deadline = isoTime(wait.deadline);
  switch (wait.kind) {
    case 'answer': {
      const { prompt = null, schema = null, since, show, votes = [] } = wait;
      const approval = policy && { approval: { ...structuredClone(policy), approvedBy: [...votes] } };
      const shown = show && { show: structuredClone(show) };
      return { kind: 'answer', prompt, schema, opening: String(since), deadline, ...approval, ...shown };
    }
    case 'event':
      return { kind: 'event', event: wait.eventType, match: wait.match ?? null, deadline };
    case 'time':
      return { kind: 'time', time: deadline ?? '', deadline };
    case 'tasks': {
      const children = TaskList.of(tasks)
        .toJSON()
        .filter(({ spawn, started, outcome }) => spawn?.kind === 'child' && started && !outcome);
      return { kind: 'tasks', ids: wait.ids, childRunIds: children.map(({ id }) => id), deadline };
    }
  }
}
