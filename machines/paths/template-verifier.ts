// These verifiers check a run against the template as it is written. The model and the engine follow the same compiled
// chart, so a fault in the compiler would be in both. For that reason, they must use nothing from `chart/`.
import type { PipelineRun, StepState } from '../run.ts';
import { allStepsOf, isBlock, type PipelineDefinition, type PipelineStep } from '../template/model.ts';
import { problemOfBlock, problemsOfHandlers, type Seen } from './block-verifier.ts';
import type { Answer, Move } from './moves.ts';
import { RunView } from './run-view.ts';
import { StepsVerifier } from './steps-verifier.ts';

export class TemplateVerifier {
  readonly #definition: PipelineDefinition;
  readonly #root: StepsVerifier;
  /** There is a verifier for each attempt, item and round of a block. */
  readonly #inner = new Map<string, StepsVerifier>();
  readonly #seen: Seen;

  constructor(definition: PipelineDefinition, entry: string) {
    this.#definition = definition;
    this.#root = new StepsVerifier(definition.steps, entry);
    const nothing = new RunView([]);
    this.#seen = {
      before: nothing,
      now: nothing,
      move: { type: 'wait' },
      answers: [],
      started: new Set(),
      falseIfs: new Set(),
    };
  }

  /** Returns every way in which the run contradicts the template. Call it after each move and the answers that follow. */
  verify(move: Move, answers: readonly Answer[], run: PipelineRun): string[] {
    const definition = this.#definition;
    const seen = Object.assign(this.#seen, { before: this.#seen.now, now: new RunView(run.steps), move, answers });
    for (const { id, attempts, instances = [] } of run.steps) {
      if (attempts > 0 || instances.some((each) => each.attempts > 0)) seen.started.add(id);
    }
    for (const { field, value, address } of answers) if (field === 'if' && !value) seen.falseIfs.add(address);

    const problems = [
      ...this.#problemsIn(definition.steps, '', '', this.#root, run),
      ...this.#problemsInBlocks([...(definition.onFailure ?? []), ...(definition.finally ?? [])], '', ''),
      ...problemsOfHandlers(definition, '', run.status, seen),
      ...this.#problemsWithMove(move),
    ];
    const expected = this.#expectedStatus(run);
    if (run.status !== expected) problems.push(`The run is ${run.status}, but its steps make it ${expected}`);
    return problems;
  }

  /** `attempts` names the attempts of the blocks around the steps, since each begins them anew. */
  #problemsIn(
    steps: PipelineStep[],
    suffix: string,
    attempts: string,
    verifier: StepsVerifier,
    run?: PipelineRun,
  ): string[] {
    const { now, move, answers } = this.#seen;
    const isHere = (each: { step: string; address: string }): boolean =>
      each.address === each.step + suffix && steps.some(({ id }) => id === each.step);
    const conditions = new Map(
      answers.filter((each) => each.field === 'if' && isHere(each)).map(({ step, value }) => [step, value > 0]),
    );
    const endedByBody = move.type === 'finish' && move.endsRun && isHere(move);
    const states = now.statesOf(steps, suffix);
    const own = verifier.verify({ states, conditions, endedByBody, run });
    return [
      ...own.map(([id, problem]) => `"${id}${suffix}" is ${states?.get(id)?.status}, but ${problem}`),
      ...this.#problemsInBlocks(steps, suffix, attempts),
    ];
  }

  #problemsInBlocks(steps: PipelineStep[], suffix: string, outerAttempts: string): string[] {
    const { now } = this.#seen;
    return steps.filter(isBlock).flatMap((block) => {
      const state = now.stateOfWhole(block, suffix);
      if (!state) return [];
      const attempts = `${outerAttempts} ${state.attempts}`;
      const { steps: inside = [], onFailure = [], finally: last = [] } = block;
      const hasBegun = (inner: string): boolean =>
        inside.some(({ id }) => (now.stateOf(id, inner)?.status ?? 'pending') !== 'pending');
      const isUnderWay = state.status === 'running' || state.status === 'completed';
      const suffixes =
        state.status === 'skipped'
          ? []
          : now.suffixesIn(block, suffix).filter((inner) => isUnderWay || hasBegun(inner));
      const problems: string[] = [];
      const outcomes = (block.steps ? suffixes : []).flatMap((inner) => {
        const key = `${block.id}${inner}${attempts}`;
        const verifier = this.#inner.get(key) ?? new StepsVerifier(inside);
        this.#inner.set(key, verifier);
        problems.push(...this.#problemsIn(inside, inner, attempts, verifier));
        return now.statesOf(inside, inner) ? verifier.outcome : [];
      });
      const problem = problemOfBlock(block, suffix, outcomes, this.#seen);
      return [
        ...problems,
        ...(problem ? [`"${block.id}${suffix}" is ${state.status}, but ${problem}`] : []),
        ...this.#problemsInBlocks([...onFailure, ...last], suffix, attempts),
        ...(suffixes.length > 0 ? problemsOfHandlers(block, suffix, state.status, this.#seen) : []),
      ];
    });
  }

  #problemsWithMove(move: Move): string[] {
    if (move.type !== 'finish' && move.type !== 'fail') return [];
    const suffix = move.address.slice(move.step.length);
    const [before, now] = [this.#seen.before, this.#seen.now].map((view) => view.stateOf(move.step, suffix));
    const problem = before && now && this.#problemWithMove(move, before, now);
    return problem ? [`"${move.address}" is ${now.status}, but ${problem}`] : [];
  }

  #problemWithMove(
    move: Move & { type: 'finish' | 'fail' },
    before: StepState,
    { status, route }: StepState,
  ): string | undefined {
    if (move.type === 'finish') {
      if (status !== 'completed') return 'its body completed';
      return route === (move.route ?? null)
        ? undefined
        : `it has the route ${route} where its body chose ${move.route}`;
    }
    const { defaults } = this.#definition;
    const own = allStepsOf(this.#definition).find(({ id }) => id === move.step)?.config.retryPolicy?.maxAttempts;
    const maxAttempts = own ?? defaults?.retryPolicy?.maxAttempts ?? 1;
    const expected = move.retry && before.attempts < maxAttempts ? 'running' : 'failed';
    // The defaults leave out gates and waits, which only the declarations of their bodies tell apart.
    const mayBeGate = own === undefined && before.attempts === 1 && status === 'failed';
    return status === expected || mayBeGate ? undefined : `attempt ${before.attempts} of ${maxAttempts} failed`;
  }

  #expectedStatus({ steps }: PipelineRun): PipelineRun['status'] {
    const { onFailure = [], finally: last = [] } = this.#definition;
    const { now } = this.#seen;
    const { outcome } = this.#root;
    const isUnwinding = steps.some(({ parent, handler, status }) => (parent ?? handler) && status === 'running');
    if (outcome === 'running' || isUnwinding || now.hasRunning([...onFailure, ...last], '')) return 'running';
    const hasFailed = ({ id, config }: PipelineStep): boolean =>
      now.stateOf(id, '')?.status === 'failed' && !config.continueOnFail;
    return outcome === 'completed' && last.some(hasFailed) ? 'failed' : outcome;
  }
}
