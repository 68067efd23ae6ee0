import type { StepRecord } from '../chart/context.ts';
import { includes } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import type { PipelineRule } from '../template/model.ts';
import { show } from '../template/wording.ts';
import { at } from '../template/written.ts';
import { pathInWords } from './choices.ts';
import type { Finding } from './finding.ts';
import type { StepNode } from './graph.ts';
import type { CheckModel } from './model.ts';
import { moveBudgetFor, walk } from './walk.ts';

/** Says whether the record of a rule's required step satisfies the rule. */
export function fulfils({ status, route }: StepRecord, { requires }: PipelineRule): boolean {
  return status === 'completed' && (requires.route === undefined || route === requires.route);
}

export function ruleInWords({ step, requires }: PipelineRule): string {
  const outcome = requires.route === undefined ? 'completed' : `chosen ${show(requires.route)}`;
  return `${show(step)} never starts unless ${show(requires.step)} has ${outcome}`;
}

/**
 * Returns a finding for each rule that is not proved.
 *
 * Once a step may start, no later event takes that back. So the only order that matters is whether the required step
 * has finished, and only the ancestors of the rule's step need to move. A proof relies neither on the state nor on the
 * end of the run, because a fork can change the state and can go on past the end.
 */
export function proveRules(model: CheckModel): Finding[] {
  return model.definition.rules.flatMap((rule, index): Finding[] => {
    const target = model.graph.get(rule.step);
    const required = model.graph.get(rule.requires.step);
    const { slice } = target;
    const question = {
      target,
      slice,
      preventers: new Map([[required, (record: StepRecord) => fulfils(record, rule)]]),
    };
    const options = { scope: slice, mayStayOpen: required.bit, passesEnds: true, isProof: true };
    const { paths, isComplete } = walk(model, options, [question], moveBudgetFor(model.graph.among(slice).length));
    const path = paths.get(question);
    if (!path && isComplete) return [];

    const code = path ? 'rule-broken' : 'unproved';
    const verdict = path
      ? `But it ${breach(target, required, path)}.${pathInWords(path)}`
      : `That could not be proved: the search met its limit, as too many choices before ${show(rule.step)} matter at the same time. Bring branches together with joins sooner, or move some into a template that this one calls.`;
    const message = `Rule ${index + 1} says that ${ruleInWords(rule)}. ${verdict}`;
    const issue = { severity: 'error', code, message, stepId: rule.step, path: path ?? [] } as const;
    return [{ issue, place: ({ template }) => at(template, 'rules', index) }];
  });
}

function breach(target: StepNode, required: StepNode, path: readonly Choice[]): string {
  const name = show(required.id);
  if (target === required) return 'cannot wait for itself';
  if (required.step.kind === 'trigger') return 'also starts in a run that enters elsewhere';
  if (!includes(target.slice, required.bit)) return `does not wait for ${name}`;
  const { type, route } = path.findLast(({ stepId }) => stepId === required.id) ?? {};
  if (type === 'route')
    return `also starts when ${name} chooses ${route === undefined ? 'another route' : show(route)}`;
  if (type === 'fails') return `also starts when ${name} has failed`;
  return type === 'unfinished'
    ? `can start while ${name} is still open`
    : `also starts when ${name} is skipped or not reached`;
}
