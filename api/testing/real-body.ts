// Executes a user's body on a test path, which has already decided how the step is to end.

import type { WaitOutcome } from '../../machines/chart/wait.ts';
import { isObject, type Json, type JsonObject } from '../../machines/json.ts';
import { sampleOf } from '../../machines/json-schema.ts';
import type { Finish } from '../../machines/paths/moves.ts';
import { conditionResults, read, rootOf, withValue } from '../../machines/paths/values.ts';
import { keysOf } from '../../machines/template/declaration.ts';
import type { JsonSchema, RunWhen } from '../../machines/template/model.ts';
import { asJsonSchema } from '../../machines/zod-schema.ts';
import { childRequest, taskRequest } from '../../runtime/call/spawns.ts';
import type { Body } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { StepResult } from '../../runtime/contract/step-result.ts';

type Suspension = Extract<StepResult, { type: `suspend${string}` }>;

const maxWaits = 100;

/** Executes a body and returns what it wrote, or throws if it fails. Each wait ends at once, with a sample outcome. */
export async function execute(body: Body, ctx: BodyContext, finish: Finish): Promise<JsonObject> {
  const schemas = new Map<string, JsonSchema | undefined>();
  let now = ctx.now();
  const context: BodyContext = {
    ...ctx,
    now: () => now,
    createTask(request) {
      const { id } = taskRequest(crypto.randomUUID(), request, ctx.limits);
      schemas.set(id, asJsonSchema(request?.schema) ?? ctx.config.outputSchema);
      return id;
    },
    startChild(templateId, options) {
      const { id } = childRequest(crypto.randomUUID(), templateId, options, ctx.limits);
      schemas.set(id, { type: 'object' });
      return id;
    },
  };

  let writes: JsonObject = {};
  let result = await body.run(context);
  for (let waits = 0; waits < maxWaits; waits++) {
    if (typeof result?.type !== 'string') throw new Error('The body returned no StepResult, such as StepResult.ok()');
    if (result.type === 'failed') throw new Error(result.message);
    writes = { ...writes, ...(result.mutatedState as JsonObject) };
    if (result.type === 'route') checkRoute(body, ctx, String(result.route));
    if (result.type === 'ok' || result.type === 'route' || result.type === 'terminal') return writes;

    const { outputKey } = ctx.config;
    const output = outputKey === undefined ? undefined : read(finish.writes, outputKey);
    if (!body.resume) {
      const givesOutput = result.type !== 'suspendUntil' && outputKey !== undefined && output !== undefined;
      return givesOutput ? { ...writes, [outputKey]: output } : writes;
    }
    if (result.type === 'suspendUntil') now = Math.max(now, new Date(result.time).getTime());
    const resumed = { ...context, state: { ...ctx.state, ...writes }, memo: result.memo as Json | undefined };
    result = await body.resume(resumed, outcomeOf(result, now, output ?? sampleOf(undefined), schemas));
  }
  throw new Error(`The body was still waiting after ${maxWaits} of its waits had ended`);
}

function checkRoute({ routes }: Body, { config, stepId }: BodyContext, route: string): void {
  const declared = keysOf(routes, config, stepId);
  if (routes && !declared.includes(route)) {
    throw new Error(`The body chose the route "${route}", and declares only ${declared.join(', ')}`);
  }
}

function outcomeOf(
  wait: Suspension,
  now: number,
  output: Json,
  schemas: ReadonlyMap<string, JsonSchema | undefined>,
): WaitOutcome {
  const fitting = (schema: JsonSchema | undefined): Json => (schema === undefined ? output : sampleOf(schema));
  switch (wait.type) {
    case 'suspendUntil':
      return { time: new Date(now).toISOString() };
    case 'suspendUntilEvent': {
      const data = Object.entries(wait.match ?? {}).reduce(
        (values, [path, wanted]) => withValue(values, path, [wanted].flat()[0]),
        isObject(output) ? output : {},
      );
      return { event: { type: wait.eventType, data } };
    }
    case 'suspendUntilAnswer':
      return { answer: { output: fitting(wait.schema), actor: null } };
    case 'suspendUntilTasksComplete':
      return { tasks: wait.ids.map((id) => ({ id, output: fitting(schemas.get(id)) })) };
  }
}

/** Returns a body's writes, with any value replaced that would make a `runWhen` leave the path. */
export function steer(
  written: JsonObject,
  finish: Finish,
  conditions: readonly RunWhen[],
  readModel: (path: string) => Json | undefined,
): JsonObject {
  const routeKey = `${finish.step}_route`;
  const routed = finish.route !== undefined && routeKey in written ? { ...written, [routeKey]: finish.route } : written;
  return conditions.reduce((writes, { key }) => {
    const isScripted = rootOf(finish.writes, key) !== undefined;
    if (!isScripted && rootOf(writes, key) === undefined) return writes;
    const wanted = isScripted ? read(finish.writes, key) : readModel(key);
    const agrees = conditionResults(conditions, key, read(writes, key)) === conditionResults(conditions, key, wanted);
    return agrees ? writes : withValue(writes, key, wanted);
  }, routed);
}
