import { AssertionError } from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import { v7 as timeOrderedId } from 'uuid';
import { hasTag, statusOf } from '../../machines/chart/chart.ts';
import { readerOf } from '../../machines/chart/context.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { viewSteps } from '../../machines/chart/view.ts';
import type { RunKey } from '../../machines/commit.ts';
import { lookUp } from '../../machines/lookup.ts';
import { type PathModel, type Position, stepsAboutToBegin } from '../../machines/paths/model.ts';
import { type Answer, type Finish, type Move, type Start, scriptedError } from '../../machines/paths/moves.ts';
import type { PlannedPath } from '../../machines/paths/plan.ts';
import { TemplateVerifier } from '../../machines/paths/template-verifier.ts';
import type { PipelineRun, PipelineRunStep } from '../../machines/run.ts';
import { idempotencyKeyOf } from '../../runtime/call/context.ts';
import type { Body, BodyFunction } from '../../runtime/contract/body.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { checkWrites } from '../../runtime/core/attempt-result.ts';
import { newRun } from '../../runtime/core/new-run.ts';
import type { Run } from '../../runtime/core/run.ts';
import { viewRun } from '../../runtime/core/run.ts';
import type { TemplateVersion } from '../../runtime/core/template-version.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { BodyStubs } from './body-stubs.ts';
import { execute, steer } from './real-body.ts';
import type { ScriptedEvaluator } from './scripted-evaluator.ts';
import type { SimulatedClock } from './simulated-clock.ts';

/**
 * This limit is in real time, and applies only to the engine. A user's body may take as long as its test runner allows.
 */
const engineTimeoutMs = 30_000;

export interface PathRunnerOptions {
  node: Node;
  stubs: BodyStubs;
  evaluator: ScriptedEvaluator;
  clock: SimulatedClock;
  workspace: string;
  template: TemplateVersion;
  model: PathModel;
  /** These bodies are really executed. They are keyed by step id. */
  realBodies: ReadonlyMap<string, Body>;
}

/** The engine makes a move, and then every decision that follows from it, before it can be compared with the model. */
interface Stretch {
  move: Exclude<Move, Answer>;
  answers: Answer[];
  expected: Position;
}

/** Plays one path on an engine and on the model side by side, and compares them after each move. */
export class PathRunner {
  readonly #options: PathRunnerOptions;
  readonly #key: RunKey;
  /** This holds what a user's body threw, to become the cause of the assertion error. */
  #cause: unknown;

  constructor(options: PathRunnerOptions) {
    this.#options = options;
    this.#key = { workspace: options.workspace, id: timeOrderedId() };
  }

  async play({ description, moves }: PlannedPath): Promise<PipelineRun> {
    const { node, evaluator, template } = this.#options;
    const [first, ...rest] = this.#stretchesOf(moves) as [Stretch, ...Stretch[]];
    const start = first.move as Start;
    const verifier = new TemplateVerifier(template.definition, start.entry);
    const check = ({ move, answers, expected }: Stretch, run: Run): void => {
      const view = viewRun(run);
      const differences = this.#differences(expected, view);
      const problems = differences.length > 0 ? differences : verifier.verify(move, answers, view);
      if (problems.length === 0) return;
      const message = `On the path "${description}", after ${describe(move)}:\n  ${problems.join('\n  ')}`;
      throw Object.assign(new AssertionError({ message }), this.#cause !== undefined && { cause: this.#cause });
    };

    evaluator.answers = first.answers;
    let run = await this.#start(start);
    try {
      check(first, run);
      for (const stretch of rest) {
        evaluator.answers = stretch.answers;
        run = await this.#make(stretch, run);
        check(stretch, run);
      }
      if (run.snapshot.machine.status !== 'active') return viewRun(run);
      throw new AssertionError({
        message: `On the path "${description}", the run has not ended and nothing can move it`,
      });
    } catch (error) {
      await Promise.allSettled([node.actors.ask(this.#key, { type: 'cancel' })]);
      throw error;
    }
  }

  #stretchesOf(moves: readonly Move[]): Stretch[] {
    const stretches: Stretch[] = [];
    for (const move of moves) {
      const last = stretches.at(-1);
      const expected = this.#options.model.play(last?.expected, move);
      if (move.type !== 'answer') stretches.push({ move, answers: [], expected });
      else if (last) Object.assign(last, { answers: [...last.answers, move], expected });
    }
    return stretches;
  }

  /** Creates the run directly, because the public `start` can enter only at the manual trigger. */
  async #start({ entry, input }: Start): Promise<Run> {
    const { node, template, clock } = this.#options;
    const trigger = template.definition.steps.find(({ id }) => id === entry);
    const { run, created } = newRun({
      local: true,
      ...this.#key,
      template,
      input,
      parentId: null,
      rootId: this.#key.id,
      lineage: { depth: 0, callers: [] },
      createdAt: clock.now(),
      dryRun: false,
      eventType: trigger?.config.extras?.eventType ?? '',
    });
    await node.actors.create(run, created);
    return this.#atRest(() => true);
  }

  async #make({ move, expected: next }: Stretch, before: Run): Promise<Run> {
    const { node, stubs, clock, model } = this.#options;
    if (!('step' in move)) {
      clock.set(next.now);
      await node.actors.ask(this.#key, { type: 'catchUp' });
      return this.#atRest(() => true);
    }
    const instance = model.instanceAt(before.snapshot, move) as StepInstance;
    const act =
      move.type === 'finish' ? this.#finish(move, instance, next) : () => StepResult.failed(scriptedError, move);
    const key = this.#callKeyOf(instance);
    await withTimeout(`call the body of "${move.address}"`, (signal) => stubs.release(key, act, signal));
    return this.#atRest(({ snapshot }) => model.instanceAt(snapshot, move)?.record.call !== instance.record.call);
  }

  #callKeyOf({ frame, step }: StepInstance): string {
    return idempotencyKeyOf(this.#key.id, step, frame);
  }

  #finish(move: Finish, { step }: StepInstance, next: Position): BodyFunction {
    const { realBodies, model, template } = this.#options;
    const body = realBodies.get(move.step);
    return async (ctx) => {
      let mutatedState = move.writes;
      if (body) {
        const written = await execute(body, ctx, move).catch((error) => {
          this.#cause = error;
          throw error;
        });
        // The writes are checked before `steer` changes them, because a change could hide a value that the engine would
        // refuse.
        const checked = checkWrites(template.bind(step), written, ctx.limits) ?? {};
        mutatedState = steer(checked, move, model.script.conditions, (path) =>
          lookUp(readerOf(next.run.context), path),
        );
      }
      if (move.endsRun) return StepResult.terminal({ mutatedState });
      return move.route === undefined
        ? StepResult.ok({ mutatedState })
        : StepResult.route(move.route, { mutatedState });
    };
  }

  /** Waits until the run has taken the move and has nothing more to commit by itself, and returns it. */
  #atRest(hasMoved: (run: Run) => boolean): Promise<Run> {
    const { node, template } = this.#options;
    const rests = (run: Run): boolean =>
      hasMoved(run) &&
      !hasTag(run.snapshot, 'deciding') &&
      stepsAboutToBegin(template.chart, run.snapshot).length === 0;
    return withTimeout('commit the move', async (signal) => {
      for await (const run of node.watchers.follow(this.#key, signal, rests)) return run;
      throw new Error('The run can no longer be followed');
    });
  }

  #differences(position: Position, actual: PipelineRun): string[] {
    const { run: expected } = position;
    const { model, stubs, realBodies } = this.#options;
    const steps = viewSteps(model.chart.scopes, expected);
    const differences = steps.flatMap((step, index) => {
      const found = actual.steps[index];
      if (found && summary(found) === summary(step)) return [];
      const reason = found?.error && found.error !== step.error ? `: ${found.error}` : '';
      return `"${step.id}" should be ${summary(step)}, and is ${found && summary(found)}${reason}`;
    });
    const executing = new Set(model.executing(position).map((instance) => this.#callKeyOf(instance)));
    for (const { stepId, idempotencyKey } of stubs.executing) {
      if (!executing.has(idempotencyKey)) differences.push(`The body of "${stepId}" is executing, and should not be`);
    }
    if (actual.status !== statusOf(expected)) {
      differences.push(`The run should be ${statusOf(expected)}, and is ${actual.status}`);
    }
    const state = expected.context.state.toJSON();
    if (realBodies.size === 0 && !isDeepStrictEqual(actual.state, state)) {
      differences.push(`The state should be ${JSON.stringify(state)}, and is ${JSON.stringify(actual.state)}`);
    }
    return differences;
  }
}

async function withTimeout<Result>(task: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), engineTimeoutMs);
  try {
    return await work(timeout.signal);
  } catch (error) {
    throw timeout.signal.aborted ? new Error(`The engine did not ${task} within ${engineTimeoutMs} ms`) : error;
  } finally {
    clearTimeout(timer);
  }
}

function summary({ status, attempts, route }: PipelineRunStep): string {
  return `${status}${attempts > 1 ? ` at attempt ${attempts}` : ''}${route === null ? '' : ` on the route "${route}"`}`;
}

function describe(move: Move): string {
  if (!('step' in move)) return move.type === 'start' ? 'the start' : 'the next timer';
  return move.type === 'fail' ? `a failed attempt of "${move.address}"` : `the body of "${move.address}" returned`;
}
