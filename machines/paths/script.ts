// This file lists the moves that a test can make: the ways in which a run can start, and in which each body can end.
import { hasBody, type StepTable } from '../chart/chart-step.ts';
import { routesDrawnFrom } from '../chart/edges.ts';
import { reduceIfFits } from '../chart/reducers.ts';
import { type DeclaredStep, sampleInput, sampleWrites } from '../chart/samples.ts';
import { RunchartError } from '../errors.ts';
import { isObject, type Json, type JsonObject, own } from '../json.ts';
import { violationsOf } from '../json-schema.ts';
import { overlaps } from '../lookup.ts';
import { type BodyDeclarations, keysOf, parseConfig, withDefaults } from '../template/declaration.ts';
import { prepareInput } from '../template/inputs.ts';
import type { PipelineDefinition, RunWhen } from '../template/model.ts';
import { read, rootOf, variantsOf, withValue } from './values.ts';

export type Start = { type: 'start'; entry: string; input: JsonObject };
export type Finish = { type: 'finish'; step: string; writes: JsonObject; route?: string; endsRun: boolean };
export type Move =
  | Start
  | Finish
  | { type: 'fail'; step: string; retry: boolean }
  /** The clock advances to the run's next timer. */
  | { type: 'wait' };

export const scriptedError = 'The test path has this attempt fail';

/** Holds the starts and the successful results, with sample values, that test paths choose from. */
export class Script {
  readonly conditions: readonly RunWhen[];
  readonly starts: readonly Start[];
  readonly #table: StepTable;
  readonly #declared = new Map<string, DeclaredStep>();
  readonly #finishes = new Map<string, Finish[]>();

  constructor(definition: PipelineDefinition, table: StepTable, bodies: BodyDeclarations, input: JsonObject) {
    this.#table = table;
    this.conditions = table.all.flatMap((step) => (hasBody(step) && step.runWhen) || []);
    for (const source of definition.steps.filter(hasBody)) {
      const body = bodies.get(source.bodyKey ?? '') ?? {};
      const parsed = parseConfig(source, body);
      const config = parsed.error ? withDefaults(source.config, body) : parsed.config;
      const declared = { step: table.get(source.id), body, config };
      this.#declared.set(source.id, declared);
      this.#finishes.set(source.id, this.#waysToFinish(declared));
    }
    const inputs = this.#inputs(definition, input);
    const triggers = table.all.filter(({ kind }) => kind === 'trigger');
    this.starts = inputs.flatMap((each) => triggers.map(({ id }) => ({ type: 'start', entry: id, input: each })));
  }

  /** Returns the ways in which a step can succeed. The first is the default. */
  finishesOf(stepId: string): readonly Finish[] {
    return this.#finishes.get(stepId) ?? [];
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

  #waysToFinish(declared: DeclaredStep): Finish[] {
    const { step, body, config } = declared;
    const samples = sampleWrites(declared);
    const routeKey = `${step.id}_route`;
    const steered = this.conditions.filter(({ key }) => key !== routeKey && rootOf(samples, key) !== undefined);
    const variants = variantsOf(samples, steered, config.outputSchema, (writes) => fits(declared, writes));
    const routes = step.kind === 'router' ? this.#routesOf(declared) : [];
    return variants.flatMap((values) =>
      (routes.length > 0 ? routes : [undefined]).map((route) => {
        const writes = route !== undefined && routeKey in values ? { ...values, [routeKey]: route } : values;
        return { type: 'finish', step: step.id, writes, route, endsRun: body?.endsRun ?? false };
      }),
    );
  }

  /** Returns the routes that a router's body declares, or else those that the template's edges name. */
  #routesOf({ step, body, config }: DeclaredStep): readonly string[] {
    return body?.routes ? keysOf(body.routes, config, step.id) : routesDrawnFrom(this.#table, step.id);
  }

  /** Returns the inputs to start with. A key that some `runWhen` reads and no step writes is assumed to be an input. */
  #inputs(definition: PipelineDefinition, given: JsonObject): JsonObject[] {
    const samples = definition.inputs.filter(({ required }) => required).map((each) => [each.key, sampleInput(each)]);
    const base = prepareInput(definition, { ...Object.fromEntries(samples), ...given });
    const written = [...this.#finishes.values()].flatMap(([first]) => Object.keys(first?.writes ?? {}));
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

/** Says whether the engine would accept these writes from this step. */
function fits({ step, body, config }: DeclaredStep, writes: JsonObject): boolean {
  const { outputKey, outputSchema = true } = config;
  const output = outputKey === undefined ? undefined : own(writes, outputKey);
  if (outputKey === undefined || output === undefined) return true;
  const items = body?.gathers?.(config) && Array.isArray(output) ? output : [output];
  const reduces = reduceIfFits(step.reducer, outputKey, undefined, output) !== undefined;
  return reduces && items.every((item) => violationsOf(outputSchema, item).length === 0);
}
