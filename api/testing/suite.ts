import { z } from 'zod';
import { hasBody } from '../../machines/chart/chart-step.ts';
import { compileChart } from '../../machines/chart/compile.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Goal } from '../../machines/paths/goals.ts';
import { PathModel, startTime } from '../../machines/paths/model.ts';
import { type PlannedPath, planPaths } from '../../machines/paths/plan.ts';
import { Script } from '../../machines/paths/script.ts';
import type { PipelineRun } from '../../machines/run.ts';
import type { BodyDeclaration } from '../../machines/template/declaration.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import { allStepsOf } from '../../machines/template/model.ts';
import { scopesOf } from '../../machines/template/scopes.ts';
import { didYouMean } from '../../machines/template/wording.ts';
import type { Body } from '../../runtime/contract/body.ts';
import { readInput } from '../../runtime/core/new-run.ts';
import { TemplateVersion } from '../../runtime/core/template-version.ts';
import type { EngineOptions } from '../engine.ts';
import { readOptions } from '../library/options.ts';
import { parseArgument } from '../library/parse-argument.ts';
import { BodyStubs } from './body-stubs.ts';
import { PathRunner } from './path-runner.ts';
import { decideWith, ScriptedEvaluator } from './scripted-evaluator.ts';
import { SimulatedClock } from './simulated-clock.ts';
import { withTestNode } from './test-node.ts';

export interface TestOptions extends Pick<EngineOptions, 'bodies' | 'limits' | 'plugins' | 'catalogue'> {
  /**
   * The bodies with these keys are executed, and the rest are scripted. Standard bodies may be named too. The default
   * is the keys of `bodies`.
   */
  execute?: readonly string[];
  /** This is the input of every run. A required input that it lacks gets a sample. */
  input?: Record<string, unknown>;
}

export interface TestPath {
  /** This describes the path's choices in words. No two paths of a template have the same description. */
  description: string;
  /** The path reaches these goals, in this order. */
  covers: Goal[];
  /** Plays the path, and gives the ended run. Rejects at the first move after which the run is not as it should be. */
  run(): Promise<PipelineRun>;
}

/** A `repeat` runs out at this round at the latest, or a large `max` would make a path of any length. */
const maxRounds = 10;

const optionsSchema = z.strictObject({
  bodies: z.custom<TestOptions['bodies']>().optional(),
  limits: z.custom<TestOptions['limits']>().optional(),
  plugins: z.custom<TestOptions['plugins']>().optional(),
  catalogue: z.custom<TestOptions['catalogue']>().optional(),
  execute: z.array(z.string()).optional(),
  input: z.unknown().optional(),
});

/** Returns a template's test paths, and all the goals that they could cover. */
export function planSuite(template: string | object, given: TestOptions): { paths: TestPath[]; goals: Goal[] } {
  const { execute, input, ...engineOptions } = parseArgument(optionsSchema, given, 'options');
  const { bodies, limits, plugins, builtIns } = readOptions(engineOptions);
  const executed = new Set(execute ?? Object.keys(engineOptions.bodies ?? {}));
  for (const key of executed) {
    if (bodies.has(key)) continue;
    throw new RunchartError('invalid-input', `There is no body "${key}" to execute.${didYouMean(key, bodies.keys())}`);
  }

  // Nothing but the path may start a run, or hold one back.
  const loaded = structuredClone(loadTemplate(template, { bodies, limits }).definition);
  const definition = {
    ...loaded,
    on: ['manual' as const],
    isEnabled: true,
    maxParallelRuns: undefined,
    concurrency: undefined,
  };
  for (const { repeat } of allStepsOf(definition)) if (repeat?.max) repeat.max = Math.min(repeat.max, maxRounds);
  // A scripted checkout has no files to compare.
  for (const { requires } of definition.rules) delete requires.unchanged;
  const declarations = new Map<string, BodyDeclaration>(bodies);
  const realBodies = new Map<string, Body>();
  for (const { id, bodyKey = '' } of scopesOf(definition)
    .flatMap(({ all }) => all)
    .filter(hasBody)) {
    const body = bodies.get(bodyKey);
    if (!body) declarations.set(bodyKey, {});
    else if (executed.has(bodyKey)) realBodies.set(id, body);
  }
  const modelled = new TemplateVersion(
    definition,
    0,
    compileChart(definition, declarations),
    new BodyStubs(declarations).bodies,
  );
  const script = new Script(definition, modelled.chart.scopes, declarations, readInput(input, limits));
  const model = new PathModel(modelled.chart, script, decideWith(modelled, limits));

  const workspace = `test-${crypto.randomUUID()}`;
  let version: number | undefined;
  const play = (path: PlannedPath): Promise<PipelineRun> => {
    const stubs = new BodyStubs(declarations);
    const clock = new SimulatedClock(startTime);
    const evaluator = new ScriptedEvaluator();
    return withTestNode({ bodies: stubs.bodies, evaluator, clock, limits, plugins, builtIns }, async (node) => {
      version ??= (await node.catalog.save(workspace, definition)).version;
      const stored = await node.catalog.version(workspace, definition.id, version);
      return new PathRunner({ node, stubs, evaluator, clock, workspace, template: stored, model, realBodies }).play(
        path,
      );
    });
  };
  const { paths, goals } = planPaths(model);
  return {
    goals,
    paths: paths.map((path) => ({ description: path.description, covers: path.covers, run: () => play(path) })),
  };
}
