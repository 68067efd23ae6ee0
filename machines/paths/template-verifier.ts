// This file checks a run against the template as it is written. The model and the engine follow the same compiled
// chart, so a fault in the compiler would be in both. For that reason, this file must use nothing from `chart/`.
import { own } from '../json.ts';
import { isOneOf, lookUp, overlaps } from '../lookup.ts';
import type { PipelineRun, PipelineRunStep } from '../run.ts';
import { type PipelineDefinition, type PipelineStep, sourcesOf } from '../template/model.ts';
import type { Move } from './script.ts';

/**
 * This is what a step's edges require. `either` is for a terminal that can no longer be reached, but whose sources
 * still run.
 */
type EdgeDecision = 'start' | 'skip' | 'wait' | 'either';

export class TemplateVerifier {
  readonly #steps: ReadonlyMap<string, PipelineStep>;
  readonly #entry: string;
  /** The trigger that the run entered at leads to these steps. */
  readonly #reachable: Set<string>;
  #before = new Map<string, PipelineRunStep>();
  #now = new Map<string, PipelineRunStep>();

  constructor({ steps }: PipelineDefinition, entry: string) {
    this.#steps = new Map(steps.map((step) => [step.id, step]));
    this.#entry = entry;
    const followers = new Map(steps.map(({ id }): [string, string[]] => [id, []]));
    for (const step of steps.filter(({ kind }) => kind !== 'trigger')) {
      const sources = sourcesOf(step);
      for (const source of sources.length > 0 ? sources : [entry]) followers.get(source)?.push(step.id);
    }
    this.#reachable = new Set([entry]);
    for (const id of this.#reachable) for (const follower of followers.get(id) ?? []) this.#reachable.add(follower);
  }

  /** Returns every way in which the run contradicts the template. Call it after each move. */
  verify(move: Move, run: PipelineRun): string[] {
    this.#before = this.#now;
    this.#now = new Map(run.steps.map((step) => [step.id, step]));
    const cutShort = run.status === 'failed' || (move.type === 'finish' && move.endsRun);
    const problems = [...this.#steps.values()].flatMap((step) => {
      const problem = this.#problemOf(step, run, cutShort) ?? this.#problemWithMove(step, move);
      return problem ? `"${step.id}" is ${this.#now.get(step.id)?.status}, but ${problem}` : [];
    });
    const expected = this.#expectedStatus(move);
    if (run.status !== expected) problems.push(`The run is ${run.status}, but its steps make it ${expected}`);
    return problems;
  }

  #problemOf(step: PipelineStep, run: PipelineRun, cutShort: boolean): string | undefined {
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
    if (status === 'skipped') return holds === true ? 'its edges have it start, and no runWhen stops it' : undefined;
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
        skips: sources.map((id) => this.#now.get(id)?.status === 'skipped'),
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
   * because the run then no longer shows the value that was tested.
   */
  #runWhenHolds(step: PipelineStep, { state, input }: PipelineRun): boolean | undefined {
    const runWhen = step.config.extras?.runWhen;
    if (!runWhen) return true;
    const changed = [...this.#steps.values()].some(({ id, config: { outputKey, extras } }) => {
      const status = this.#now.get(id)?.status;
      if (status === this.#before.get(id)?.status) return false;
      if (status === 'failed') return overlaps('_stepErrors', runWhen.key);
      const standsIn = status === 'skipped' && extras?.runWhen?.skippedOutput !== undefined;
      return standsIn && (outputKey === undefined || overlaps(outputKey, runWhen.key));
    });
    const value = lookUp((key) => own(Object.hasOwn(state, key) ? state : input, key), runWhen.key);
    return changed ? undefined : isOneOf(value, runWhen.in);
  }

  #problemWithMove({ id, config }: PipelineStep, move: Move): string | undefined {
    if (!('step' in move) || move.step !== id) return undefined;
    const { status, route } = this.#now.get(id) ?? {};
    if (move.type === 'finish') {
      if (status !== 'completed') return 'its body completed';
      return route === (move.route ?? null)
        ? undefined
        : `it has the route ${route} where its body chose ${move.route}`;
    }
    const attempt = this.#before.get(id)?.attempts ?? 0;
    const maxAttempts = config.retryPolicy?.maxAttempts ?? 1;
    const expected = move.retry && attempt < maxAttempts ? 'running' : 'failed';
    return status === expected ? undefined : `attempt ${attempt} of ${maxAttempts} failed`;
  }

  #expectedStatus(move: Move): PipelineRun['status'] {
    const steps = [...this.#steps.values()];
    const is = (id: string, status: string): boolean => this.#now.get(id)?.status === status;
    if (steps.some(({ id }) => is(id, 'failed') && !this.#hasSettled(id))) return 'failed';
    const reachedEnd = steps.some(({ id, kind }) => kind === 'terminal' && is(id, 'completed'));
    const isDone =
      reachedEnd || (move.type === 'finish' && move.endsRun) || steps.every(({ id }) => this.#hasSettled(id));
    return isDone ? 'completed' : 'running';
  }

  #hasSettled(id: string): boolean {
    const status = this.#now.get(id)?.status;
    if (status === 'failed') return this.#steps.get(id)?.config.continueOnFail === true;
    return status === 'completed' || status === 'skipped';
  }
}
