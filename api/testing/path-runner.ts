import { AssertionError } from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import { v7 as timeOrderedId } from 'uuid';
import { statusOf } from '../../machines/chart/chart.ts';
import { readerOf, recordOf } from '../../machines/chart/context.ts';
import { viewSteps } from '../../machines/chart/view.ts';
import type { RunKey } from '../../machines/commit.ts';
import { lookUp } from '../../machines/lookup.ts';
import { type PathModel, type Position, stepsAboutToBegin } from '../../machines/paths/model.ts';
import type { PlannedPath } from '../../machines/paths/plan.ts';
import { type Finish, type Move, type Start, scriptedError } from '../../machines/paths/script.ts';
import { TemplateVerifier } from '../../machines/paths/template-verifier.ts';
import type { PipelineRun, PipelineRunStep } from '../../machines/run.ts';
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
import type { SimulatedClock } from './simulated-clock.ts';

/**
 * This limit is in real time, and applies only to the engine. A user's body may take as long as its test runner allows.
 */
const engineTimeoutMs = 30_000;

export interface PathRunnerOptions {
  node: Node;
  stubs: BodyStubs;
  clock: SimulatedClock;
  workspace: string;
  template: TemplateVersion;
  model: PathModel;
  /** These bodies are really executed. They are keyed by step id. */
  realBodies: ReadonlyMap<string, Body>;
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
    const { node, model, template } = this.#options;
    const [start, ...rest] = moves as [Start, ...Move[]];
    const verifier = new TemplateVerifier(template.definition, start.entry);
    const check = (expected: Position, run: Run): void => {
      const view = viewRun(run);
      const differences = this.#differences(expected, view);
      const problems = differences.length > 0 ? differences : verifier.verify(expected.move, view);
      if (problems.length === 0) return;
      const message = `On the path "${description}", after ${describe(expected.move)}:\n  ${problems.join('\n  ')}`;
      throw Object.assign(new AssertionError({ message }), this.#cause !== undefined && { cause: this.#cause });
    };

    let position = model.play(undefined, start);
    let run = await this.#start(start);
    try {
      check(position, run);
      for (const move of rest) {
        position = model.play(position, move);
        run = await this.#make(position, run);
        check(position, run);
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

  /** Creates the run directly, because the public `start` can enter only at the manual trigger. */
  async #start({ entry, input }: Start): Promise<Run> {
    const { node, template, clock } = this.#options;
    const trigger = template.definition.steps.find(({ id }) => id === entry);
    const { run, created } = newRun({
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

  async #make(next: Position, before: Run): Promise<Run> {
    const { node, stubs, clock, template } = this.#options;
    const { move } = next;
    if (!('step' in move)) {
      clock.set(next.now);
      await node.actors.ask(this.#key, { type: 'catchUp' });
      return this.#atRest(() => true);
    }
    const step = template.chart.steps.get(move.step);
    const callOf = ({ snapshot }: Run): number | undefined => recordOf(snapshot.context, step).call;
    const act = move.type === 'finish' ? this.#finish(move, next) : () => StepResult.failed(scriptedError, move);
    await withTimeout(`call the body of "${step.id}"`, (signal) => stubs.release(step.id, act, signal));
    return this.#atRest((run) => callOf(run) !== callOf(before));
  }

  #finish(move: Finish, next: Position): BodyFunction {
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
        const checked = checkWrites(template.bind(template.chart.steps.get(move.step)), written, ctx.limits) ?? {};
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
    const rests = (run: Run): boolean => hasMoved(run) && stepsAboutToBegin(template.chart, run.snapshot).length === 0;
    return withTimeout('commit the move', async (signal) => {
      for await (const run of node.watchers.follow(this.#key, signal, rests)) return run;
      throw new Error('The run can no longer be followed');
    });
  }

  #differences({ run: expected }: Position, actual: PipelineRun): string[] {
    const { model, stubs, realBodies } = this.#options;
    const steps = viewSteps(model.chart.scopes, expected);
    const differences = steps.flatMap((step, index) => {
      const found = actual.steps[index];
      if (found && summary(found) === summary(step)) return [];
      const reason = found?.error && found.error !== step.error ? `: ${found.error}` : '';
      return `"${step.id}" should be ${summary(step)}, and is ${found && summary(found)}${reason}`;
    });
    for (const id of stubs.executing) {
      if (recordOf(expected.context, model.chart.steps.get(id)).call !== undefined) continue;
      differences.push(`The body of "${id}" is executing, and should not be`);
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
  return move.type === 'fail' ? `a failed attempt of "${move.step}"` : `the body of "${move.step}" returned`;
}
