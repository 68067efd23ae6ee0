import { routesDrawnFrom } from '../../machines/chart/edges.ts';
import { sampleInput, sampleWrites } from '../../machines/chart/samples.ts';
import { type JsonObject, own } from '../../machines/json.ts';
import { keysOf } from '../../machines/template/declaration.ts';
import { convertInput, isLeftOut } from '../../machines/template/inputs.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import type { Verdict } from '../actor/messages.ts';
import type { Call } from './call.ts';

/** Stands in for a body that a dry run does not execute, with samples of what it would have written. */
export function sampleVerdict(call: Call): Extract<Verdict, { type: 'completed' }> {
  const { step, body } = call.bound;
  const writes = sampleWrites(call.bound);
  const route = step.kind === 'router' ? firstRoute(call) : undefined;
  return { type: 'completed', completion: { step: step.id, writes, route }, endsRun: body?.endsRun ?? false };
}

/** For a body that a dry run does execute: nothing waits but for children, and a router always decides. */
export function dryVerdict(call: Call, verdict: Verdict): Verdict {
  if (verdict.type === 'step.failed') return call.step.kind === 'router' ? sampleVerdict(call) : verdict;
  if (verdict.type === 'completed') return verdict;
  const { wait, spawns = [] } = verdict;
  const children = new Set(spawns.filter(({ kind }) => kind === 'child').map(({ id }) => id));
  const onlyChildren =
    wait.kind === 'tasks' && children.size === spawns.length && wait.ids.every((id) => children.has(id));
  if (onlyChildren) return verdict;
  const sample = sampleVerdict(call);
  return {
    ...sample,
    completion: { ...sample.completion, writes: { ...sample.completion.writes, ...verdict.writes } },
  };
}

/** Stands in for the inputs that a child would refuse: in a dry run, what its parent passes may be samples itself. */
export function sampleInputs(child: PipelineDefinition, passed: JsonObject): JsonObject {
  const refused = child.inputs.filter((input) => {
    const given = own(passed, input.key);
    if (given === undefined || isLeftOut(input, given)) return input.required;
    return convertInput(input, given).problem !== undefined;
  });
  return Object.fromEntries(refused.map((input) => [input.key, sampleInput(input)]));
}

function firstRoute({ bound: { step, body, config }, run }: Call): string | undefined {
  return keysOf(body?.routes, config, step.id)[0] ?? routesDrawnFrom(run.identity.template.chart.steps, step.id)[0];
}
