import { own } from '../json.ts';
import { isOneOf, lookUp, overlaps } from '../lookup.ts';
import type { PipelineRun, StepState } from '../run.ts';
import { isBlock, type PipelineStep, sourcesOf } from '../template/model.ts';

type States = ReadonlyMap<string, StepState>;

/** This is what a test path has seen of one execution of a list of steps, after a move. */
export interface Observation {
  /** This is undefined if the run does not show all of the steps. */
  states: States | undefined;
  /** The path has said, by step id, whether each of these `if`s holds. */
  conditions: ReadonlyMap<string, boolean>;
  /** The body of one of the steps has just returned `terminal`. */
  endedByBody: boolean;
  /** This is given for the template's own steps, whose `runWhen` reads the state that the run shows. */
  run?: PipelineRun;
}

/**
 * This is what a step's edges require. `either` is for a terminal that can no longer be reached, but whose sources
 * still run.
 */
type EdgeDecision = 'start' | 'skip' | 'wait' | 'either';

/** Checks one execution of a list of sibling steps against their edges and conditions, as they are written. */
export class StepsVerifier {
  readonly #steps: ReadonlyMap<string, PipelineStep>;
  readonly #entry: string;
  /** The trigger that the run entered at leads to these steps. */
  readonly #reachable: Set<string>;
  readonly #conditions = new Map<string, boolean>();
  #endedByBody = false;
  #before: States = new Map();
  #now: States = new Map();

  /** The steps of a block have no trigger, and so no `entry`. */
  constructor(steps: readonly PipelineStep[], entry = '') {
    this.#steps = new Map(steps.map((step) => [step.id, step]));
    this.#entry = entry;
    const followers = new Map([entry, ...steps.map(({ id }) => id)].map((id): [string, string[]] => [id, []]));
    for (const step of steps.filter(({ kind }) => kind !== 'trigger')) {
      const sources = sourcesOf(step);
      for (const source of sources.length > 0 ? sources : [entry]) followers.get(source)?.push(step.id);
    }
    this.#reachable = new Set([entry]);
    for (const id of this.#reachable) for (const follower of followers.get(id) ?? []) this.#reachable.add(follower);
  }

  /** Returns, by step id, each way in which the steps contradict the template. Call it after each move. */
  verify({ states, conditions, endedByBody, run }: Observation): [id: string, problem: string][] {
    for (const [id, holds] of conditions) this.#conditions.set(id, holds);
    this.#endedByBody ||= endedByBody;
    if (!states) return [];
    this.#before = this.#now;
    this.#now = states;
    const isStopped = !run && this.outcome === 'cancelled';
    const cutShort = this.outcome === 'failed' || this.#endedByBody || isStopped;
    return [...this.#steps.values()].flatMap((step): [string, string][] => {
      const problem = this.#problemOf(step, run, cutShort);
      return problem ? [[step.id, problem]] : [];
    });
  }

  /** This is how the steps have ended, or `running` if they have not. */
  get outcome(): 'running' | 'completed' | 'failed' | 'cancelled' {
    const steps = [...this.#steps.values()];
    const is = (id: string, status: string): boolean => this.#now.get(id)?.status === status;
    if (steps.some(({ id }) => is(id, 'failed') && !this.#hasSettled(id))) return 'failed';
    const reachedEnd = steps.some(({ id, kind }) => kind === 'terminal' && is(id, 'completed'));
    if (reachedEnd || this.#endedByBody || steps.every(({ id }) => this.#hasSettled(id))) return 'completed';
    return steps.some(({ id }) => is(id, 'cancelled')) ? 'cancelled' : 'running';
  }

  #problemOf(step: PipelineStep, run: PipelineRun | undefined, cutShort: boolean): string | undefined {
    const status = this.#now.get(step.id)?.status;
    if (!this.#reachable.has(step.id)) return status === 'skipped' ? undefined : 'only another trigger leads to it';
    if (step.id === this.#entry) return status === 'completed' ? undefined : 'the run entered there';
    if ((this.#before.get(step.id)?.status ?? 'pending') !== 'pending') return undefined;

    const decision = this.#decision(step);
    if (status === 'pending') {
      return decision === 'wait' || decision === 'either' || cutShort ? undefined : `its edges have it ${decision}`;
    }
    if (decision === 'wait')
      return `it waits for ${sourcesOf(step)
        .filter((id) => !this.#hasSettled(id))
        .join(', ')}`;
    if (decision !== 'start') return status === 'skipped' ? undefined : 'its edges have it skipped';
    const holds = this.#runWhenHolds(step, run);
    const condition = this.#conditions.get(step.id);
    if (status === 'skipped') {
      return holds === true && condition !== false ? 'its edges have it start, and no condition stops it' : undefined;
    }
    if (status === 'cancelled') return undefined;
    if (step.config.if !== undefined && !condition) return 'its if does not hold';
    return holds === false ? 'its runWhen does not hold' : undefined;
  }

  #decision(step: PipelineStep): EdgeDecision {
    const written = step.waitForStepIds ? [{ sourceStepIds: step.waitForStepIds, routeKey: undefined }] : step.triggers;
    const edges = written.flatMap(({ sourceStepIds, routeKey }) => {
      const [router = ''] = sourceStepIds;
      const sources = sourceStepIds.filter((id) => this.#reachable.has(id));
      const isRouted = routeKey !== undefined && this.#reachable.has(router) && this.#hasSettled(router);
      const edge = {
        settled: sources.every((id) => this.#hasSettled(id)),
        skips: sources.map((id) => this.#now.get(id)?.status === 'skipped' && !this.#isWaived(id)),
        bypassed: isRouted && this.#now.get(router)?.route !== routeKey,
      };
      return sources.length > 0 ? [edge] : [];
    });
    const settled = edges.every((edge) => edge.settled);
    if (step.kind === 'join' || edges.length === 0) return settled ? 'start' : 'wait';
    if (step.kind === 'terminal') {
      const possible = edges.filter(({ bypassed, skips }) => !bypassed && skips.includes(false));
      if (possible.length > 0) return possible.some((edge) => edge.settled) ? 'start' : 'wait';
      return settled ? 'skip' : 'either';
    }
    if (edges.some(({ bypassed, skips }) => bypassed || skips.includes(true))) return 'skip';
    return settled ? 'start' : 'wait';
  }

  /**
   * Says whether a step's `runWhen` holds. It returns undefined if the key may have changed again within the same move,
   * because the run then no longer shows the value that was tested, and for a step inside a block.
   */
  #runWhenHolds(step: PipelineStep, run: PipelineRun | undefined): boolean | undefined {
    const runWhen = step.config.extras?.runWhen;
    if (!runWhen) return true;
    if (!run) return undefined;
    const { state, input } = run;
    const changed = [...this.#steps.values()].some((other) => {
      const { outputKey, extras } = other.config;
      const status = this.#now.get(other.id)?.status;
      if (isBlock(other) && status !== 'pending' && !this.#hasSettledIn(this.#before, other.id)) return true;
      if (status === this.#before.get(other.id)?.status) return false;
      if (status === 'failed') return overlaps('_stepErrors', runWhen.key);
      const standsIn = status === 'skipped' && extras?.runWhen?.skippedOutput !== undefined;
      return standsIn && (outputKey === undefined || overlaps(outputKey, runWhen.key));
    });
    const value = lookUp((key) => own(Object.hasOwn(state, key) ? state : input, key), runWhen.key);
    return changed ? undefined : isOneOf(value, runWhen.in);
  }

  #isWaived(id: string): boolean {
    return this.#steps.get(id)?.config.optional === true && this.#conditions.get(id) === false;
  }

  #hasSettled(id: string): boolean {
    return this.#hasSettledIn(this.#now, id);
  }

  #hasSettledIn(states: States, id: string): boolean {
    const status = states.get(id)?.status;
    if (status === 'failed') return this.#steps.get(id)?.config.continueOnFail === true;
    return status === 'completed' || status === 'skipped';
  }
}
