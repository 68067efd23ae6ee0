// This file lists the moves that a test can make: the ways in which a run can start, and in which each body can end.
import { hasBody, type StepTable } from '../chart/chart-step.ts';
import { routesDrawnFrom } from '../chart/edges.ts';
import { rootFrame } from '../chart/frame.ts';
import { reduceIfFits } from '../chart/reducers.ts';
import { type DeclaredStep, sampleInput, sampleWrites } from '../chart/samples.ts';
import type { ScopeChart } from '../chart/scope-chart.ts';
import type { ScopeTree } from '../chart/scope-tree.ts';
import { RunchartError } from '../errors.ts';
import { asNumber, isObject, type Json, type JsonObject, own } from '../json.ts';
import { violationsOf } from '../json-schema.ts';
import { overlaps } from '../lookup.ts';
import { approvedRoute } from '../template/ask.ts';
import { type BodyDeclarations, keysOf, parseConfig, withDefaults } from '../template/declaration.ts';
import { prepareInput } from '../template/inputs.ts';
import { allStepsOf, listsOf, type PipelineDefinition, type PipelineStep, type RunWhen } from '../template/model.ts';
import { scopesOf } from '../template/scopes.ts';
import type { Answer, Finish, Move, Place, Question, Start, Success } from './moves.ts';
import { read, rootOf, variantsOf, withValue } from './values.ts';

/** Holds the starts, the answers and the successful results, with sample values, that test paths choose from. */
export class Script {
  readonly conditions: readonly RunWhen[];
  readonly starts: readonly Start[];
  readonly #scopes: ScopeTree;
  readonly #written: ReadonlyMap<string, PipelineStep>;
  readonly #declared = new Map<string, DeclaredStep>();
  readonly #successes = new Map<string, Success[]>();
  /** The planner tells moves apart by identity, so each is made only once. */
  readonly #finishes = new Map<string, Finish[]>();

  constructor(definition: PipelineDefinition, scopes: ScopeTree, bodies: BodyDeclarations, input: JsonObject) {
    this.#scopes = scopes;
    this.#written = new Map(allStepsOf(definition).map((step) => [step.id, step]));
    this.conditions = scopes.steps.flatMap(
      ({ kind, runWhen }) => (kind !== 'trigger' && kind !== 'terminal' && runWhen) || [],
    );
    for (const scope of scopesOf(definition)) {
      const { steps: table } = scopes.all[scope.number] as ScopeChart;
      for (const source of scope.all.filter(hasBody)) {
        const body = bodies.get(source.bodyKey ?? '') ?? {};
        const parsed = parseConfig(source, body);
        const config = parsed.error ? withDefaults(source.config, body) : parsed.config;
        const declared = { step: table.get(source.id), body, config };
        this.#declared.set(source.id, declared);
        this.#successes.set(source.id, this.#waysToSucceed(declared, table));
      }
    }
    const inputs = this.#inputs(definition, input);
    const triggers = scopes.root.steps.all.filter(({ kind }) => kind === 'trigger');
    this.starts = inputs.flatMap((each) => triggers.map(({ id }) => ({ type: 'start', entry: id, input: each })));
  }

  placeOf(step: string, frame: string): Place {
    return { step, frame, address: this.#scopes.addressOf(frame, step) };
  }

  /** Returns the ways in which a step can succeed in a frame. The first is the default. */
  finishesOf(step: string, frame = rootFrame): readonly Finish[] {
    const key = `${frame} ${step}`;
    const finishes =
      this.#finishes.get(key) ??
      (this.#successes.get(step) ?? []).map(
        (each): Finish => ({ type: 'finish', ...this.placeOf(step, frame), ...each }),
      );
    this.#finishes.set(key, finishes);
    return finishes;
  }

  /** Returns the answers that a path can give. The first is the default. */
  answersTo(question: Question): Answer[] {
    const values = question.field === 'each' ? this.itemCountsOf(question.step) : [1, 0];
    return values.map((value) => ({ type: 'answer', ...question, value }));
  }

  hasIf(step: string): boolean {
    return this.#written.get(step)?.config.if !== undefined;
  }

  /** Returns the numbers of items that paths give an `each`. Two are enough to run side by side, however long its list is. */
  itemCountsOf(step: string): number[] {
    const lists = listsOf(this.#written.get(step)?.each ?? []);
    const most = lists.reduce((count, list) => Math.min(2, count * (typeof list === 'string' ? 2 : list.length)), 1);
    return most > 0 && lists.some((list) => typeof list === 'string') ? [most, 0] : [most];
  }

  /**
   * Changes the value that each switch reads to match the route that it then chooses, so that the run's state is
   * consistent.
   */
  agreeWithRoutes(moves: readonly Move[]): Move[] {
    const agreed = [...moves];
    for (const [index, move] of moves.entries()) {
      if (move.type !== 'finish' || move.route === undefined) continue;
      const key = this.#declared.get(move.step)?.config.extras.switchKey;
      if (typeof key !== 'string') continue;
      const place = agreed.findLastIndex(
        (each, at) => at < index && each.type === 'finish' && rootOf(each.writes, key),
      );
      const writer = agreed[place];
      if (writer?.type !== 'finish') continue;
      const present = read(writer.writes, key);
      const path = isObject(present) && 'decision' in present ? `${key}.decision` : key;
      const writes = withValue(writer.writes, path, move.route);
      const declared = this.#declared.get(writer.step);
      const isFree = writer.route === undefined && !this.conditions.some((each) => overlaps(each.key, path));
      if (isFree && declared?.step.reducer === 'override' && fits(declared, writes))
        agreed[place] = { ...writer, writes };
    }
    return agreed;
  }

  #waysToSucceed(declared: DeclaredStep, table: StepTable): Success[] {
    const { step, body, config } = declared;
    const samples = sampleWrites(declared);
    const routeKey = `${step.id}_route`;
    const steered = this.conditions.filter(({ key }) => key !== routeKey && rootOf(samples, key) !== undefined);
    const variants = variantsOf(samples, steered, config.outputSchema, (writes) => fits(declared, writes));
    const routes = step.kind === 'router' ? this.#routesOf(declared, table) : [];
    const withRoute = (values: JsonObject, route: string): JsonObject => {
      // The engine takes the route of an `ask` from its answer.
      if (step.decisions) return withDecision(declared, values, route);
      return routeKey in values ? { ...values, [routeKey]: route } : values;
    };
    // A handler cannot end its run early.
    const endsRun = Boolean(body?.endsRun) && !step.handler;
    return variants.flatMap((values) =>
      routes.length > 0
        ? routes.map((route) => ({ writes: withRoute(values, route), route, endsRun }))
        : { writes: values, endsRun },
    );
  }

  /**
   * Returns the routes that a router's body declares, or else those that the template names. One that ends a loop comes
   * first. A decision that would fail an `ask` is left to the path on which the step fails.
   */
  #routesOf({ step, body, config }: DeclaredStep, table: StepTable): readonly string[] {
    const drawn = routesDrawnFrom(table, step.id);
    const awaited = [...this.#written.values()]
      .flatMap(({ repeat }) => repeat?.until ?? [])
      .flatMap((each) => (typeof each !== 'string' && each.step === step.id ? (each.route ?? []) : []));
    const routes = [...new Set([...awaited, ...(body?.routes ? keysOf(body.routes, config, step.id) : drawn)])];
    return routes.filter((route) => step.decisions !== 'drawn' || route === approvedRoute || drawn.includes(route));
  }

  /** Returns the inputs to start with. A key that some `runWhen` reads and no step writes is assumed to be an input. */
  #inputs(definition: PipelineDefinition, given: JsonObject): JsonObject[] {
    const samples = definition.inputs.filter(({ required }) => required).map((each) => [each.key, sampleInput(each)]);
    const base = prepareInput(definition, { ...Object.fromEntries(samples), ...given });
    const written = [...this.#successes.values()].flatMap(([first]) => Object.keys(first?.writes ?? {}));
    const declared = definition.inputs.map(({ key }) => key);
    const steered = this.conditions.filter(
      ({ key }) => declared.includes(key) || !['_stepErrors', ...written].some((each) => overlaps(each, key)),
    );
    const accepts = (input: JsonObject): boolean => {
      try {
        const prepared = prepareInput(definition, input);
        return declared.every((key) => own(prepared, key) === own(input, key));
      } catch (error) {
        if (error instanceof RunchartError) return false;
        throw error;
      }
    };
    const options: Json = definition.inputs.map(({ options = [] }) => ({ options }));
    return variantsOf(base, steered, options, accepts);
  }
}

/** Gives an answer this decision. A route is text, and the answer's schema may want it as a number or a boolean. */
function withDecision(declared: DeclaredStep, writes: JsonObject, route: string): JsonObject {
  const answers = [route, asNumber(route), route === 'true'].map((decision) =>
    withValue(writes, `${declared.config.outputKey}.decision`, decision),
  );
  return answers.find((answer) => fits(declared, answer)) ?? (answers[0] as JsonObject);
}

/** Says whether the engine would accept these writes from this step. */
function fits({ step, body, config }: DeclaredStep, writes: JsonObject): boolean {
  const { outputKey, outputSchema = true } = config;
  const output = outputKey === undefined ? undefined : own(writes, outputKey);
  if (outputKey === undefined || output === undefined) return true;
  const items = body?.gathers?.(config) && Array.isArray(output) ? output : [output];
  const reduces = reduceIfFits(step.reducer, outputKey, undefined, output) !== undefined;
  return reduces && items.every((item) => violationsOf(outputSchema, item).length === 0);
}
