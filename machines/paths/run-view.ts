import type { BlockProgress, PipelineRun, PipelineRunStep, StepState } from '../run.ts';
import { allStepsOf, type PipelineStep } from '../template/model.ts';

/** Reads a run as users see it. A suffix, such as `[1][0]`, names the items and rounds that a step lies in. */
export class RunView {
  readonly #byId: ReadonlyMap<string, PipelineRunStep>;

  constructor(steps: PipelineRun['steps']) {
    this.#byId = new Map(steps.map((step) => [step.id, step]));
  }

  /** Returns undefined where the run does not show the step. Of the items or rounds that ended, it shows the latest. */
  stateOf(id: string, suffix: string): StepState | undefined {
    const step = this.#byId.get(id);
    return suffix === '' ? step : step?.instances?.find(({ address }) => address === id + suffix);
  }

  /** Inside a loop, the instances of a loop around one step, or of a loop with handlers, are those of its inside. */
  stateOfWhole(
    { id, each, repeat, steps, onFailure, finally: last }: PipelineStep,
    suffix: string,
  ): StepState | undefined {
    const isMerged = (each ?? repeat) !== undefined && (!steps || (onFailure ?? last) !== undefined);
    return isMerged && suffix !== '' ? undefined : this.stateOf(id, suffix);
  }

  /** Returns the states of these siblings by id, or undefined unless the run shows them all. */
  statesOf(steps: readonly PipelineStep[], suffix: string): Map<string, StepState> | undefined {
    // If the run shows the siblings in one item or round only, their own entries describe that one.
    const isOnly = steps.some((step) => this.stateOfWhole(step, suffix) && this.#instancesOf(step.id, '').length === 1);
    const states = new Map<string, StepState>();
    for (const step of steps) {
      const state = this.stateOfWhole(step, isOnly ? '' : suffix);
      if (!state) return undefined;
      states.set(step.id, state);
    }
    return states;
  }

  /** A run shows the progress only of a block that is in no loop. */
  progressOf(id: string, suffix: string): BlockProgress | undefined {
    return suffix === '' ? this.#byId.get(id)?.block : undefined;
  }

  /** Returns the suffixes of the items or rounds that the run shows of a loop, or the suffix itself for a plain block. */
  suffixesIn(block: PipelineStep, suffix: string): string[] {
    if (block.each === undefined && !block.repeat) return [suffix];
    const found = (block.steps ?? [block]).flatMap(({ id }) =>
      this.#instancesOf(id, suffix).flatMap(
        (each) => /^\[\d+\]/.exec(each.address.slice((id + suffix).length))?.[0] ?? [],
      ),
    );
    return [...new Set(found)].map((index) => suffix + index);
  }

  /** Says whether one of these steps, or one inside them, is running in or below this item or round. */
  hasRunning(steps: readonly PipelineStep[], suffix: string): boolean {
    return allStepsOf({ steps: [...steps] }).some(({ id }) =>
      [this.stateOf(id, suffix), ...this.#instancesOf(id, suffix)].some((state) => state?.status === 'running'),
    );
  }

  #instancesOf(id: string, suffix: string): NonNullable<PipelineRunStep['instances']> {
    return this.#byId.get(id)?.instances?.filter(({ address }) => address.startsWith(id + suffix)) ?? [];
  }
}
