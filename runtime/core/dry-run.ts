import type { StepTable } from '../../machines/chart/chart-step.ts';
import { routesDrawnFrom } from '../../machines/chart/edges.ts';
import { sampleInput, sampleWrites } from '../../machines/chart/samples.ts';
import { type JsonObject, own } from '../../machines/json.ts';
import { keysOf } from '../../machines/template/declaration.ts';
import { convertInput, isLeftOut } from '../../machines/template/inputs.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import type { AttemptResult } from './attempt-result.ts';
import type { BoundStep } from './bound-step.ts';

/** Stands in for a body that a dry run does not execute, with samples of what it would have written. */
export function sampleResult(table: StepTable, bound: BoundStep): Extract<AttemptResult, { type: 'completed' }> {
  const { step, body } = bound;
  const writes = sampleWrites(bound);
  const route = step.kind === 'router' ? firstRoute(table, bound) : undefined;
  return { type: 'completed', completion: { step: step.id, writes, route }, endsRun: body?.endsRun ?? false };
}

/** Adjusts the result of a body that a dry run does execute: it waits only for child runs, and a router always decides. */
export function dryRunResult(table: StepTable, bound: BoundStep, result: AttemptResult): AttemptResult {
  if (result.type === 'step.failed') return bound.step.kind === 'router' ? sampleResult(table, bound) : result;
  if (result.type !== 'step.suspended') return result;
  const { wait, spawns = [] } = result;
  const children = new Set(spawns.filter(({ kind }) => kind === 'child').map(({ id }) => id));
  const onlyChildren =
    wait.kind === 'tasks' && children.size === spawns.length && wait.ids.every((id) => children.has(id));
  if (onlyChildren) return result;
  const sample = sampleResult(table, bound);
  return {
    ...sample,
    completion: { ...sample.completion, writes: { ...sample.completion.writes, ...result.writes } },
  };
}

/** Gives samples for the inputs that a child would refuse. In a dry run, its parent may have passed it other samples. */
export function sampleInputs(child: PipelineDefinition, passed: JsonObject): JsonObject {
  const refused = child.inputs.filter((input) => {
    const given = own(passed, input.key);
    if (given === undefined || isLeftOut(input, given)) return input.required;
    return convertInput(input, given).problem !== undefined;
  });
  return Object.fromEntries(refused.map((input) => [input.key, sampleInput(input)]));
}

function firstRoute(table: StepTable, { step, body, config }: BoundStep): string | undefined {
  const routes = keysOf(body?.routes, config, step.id);
  return (
    routes.find((route) => step.decisions && route === 'approved') ?? routes[0] ?? routesDrawnFrom(table, step.id)[0]
  );
}
