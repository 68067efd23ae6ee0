import { includes } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import type { PipelineRule } from '../template/model.ts';
import { show } from '../template/wording.ts';
import { pathInWords } from './choices.ts';
import type { Finding } from './finding.ts';
import type { StepNode } from './graph.ts';
import type { CheckModel } from './model.ts';
import { siblingsAround } from './nesting.ts';
import { ProofSearch } from './proof-search.ts';
import { Prover } from './prover.ts';
import { editBetween } from './unchanged.ts';

export function ruleInWords({ step, requires }: PipelineRule): string {
  const files = requires.unchanged ? ', and the files are unchanged since it started' : '';
  return `${show(step)} never starts unless ${show(requires.step)} has ${outcomeOf(requires)}${files}`;
}

function outcomeOf({ route }: PipelineRule['requires']): string {
  return route === undefined ? 'completed' : `chosen ${show(route)}`;
}

/** Returns a finding for each rule that is not proved. */
export function proveRules(model: CheckModel): Finding[] {
  return model.definition.rules.flatMap((rule, index): Finding[] => {
    const search = new ProofSearch(model);
    const broken = breachOf(search, rule);
    if (!broken && search.isComplete) return [];

    const code = broken ? 'rule-broken' : 'unproved';
    const verdict = broken
      ? `But ${broken.reason}.${pathInWords(broken.path)}`
      : `That could not be proved: the search met its limit, as too many choices before ${show(rule.step)} matter at the same time. Bring branches together with joins sooner, or move some into a template that this one calls.`;
    const message = `Rule ${index + 1} says that ${ruleInWords(rule)}. ${verdict}`;
    const issue = { severity: 'error', code, message, stepId: rule.step, path: broken?.path ?? [] } as const;
    return [{ issue, place: { path: ['rules', index] } }];
  });
}

/**
 * Where a block and the step inside it share an id, the rule's step is the block, which starts first. The required step
 * is the inner one, so that every item must have completed.
 */
function breachOf(search: ProofSearch, rule: PipelineRule): { reason: string; path: Choice[] } | undefined {
  const { route, unchanged } = rule.requires;
  const target = search.model.outermost(rule.step);
  const required = search.model.innermost(rule.requires.step);
  const path = new Prover(search, [required], route).startWithout(target);
  if (path) return { reason: `it ${explain(target, required, path, rule)}`, path };
  return unchanged ? editBetween(search, required, target) : undefined;
}

function explain(target: StepNode, required: StepNode, path: readonly Choice[], { requires }: PipelineRule): string {
  const name = show(required.id);
  const [start, holder] = siblingsAround(target, required);
  if (target.id === required.id) return 'cannot wait for itself';
  if (required.step.kind === 'trigger') return 'also starts in a run that enters elsewhere';
  if (start.handler && start.index > holder.index) {
    const began = start.config.undoes === required.id ? '. "undoes" shows only that a step began' : '';
    return `${start === target ? 'is' : 'is in'} a handler, which also runs when ${name} has not ${outcomeOf(requires)}${began}`;
  }
  if (start === holder || !includes(start.slice, holder.bit)) return `does not wait for ${name}`;
  const { type, route } = path.findLast(({ stepId }) => stepId === required.id) ?? {};
  if (type === 'route')
    return `also starts when ${name} chooses ${route === undefined ? 'another route' : show(route)}`;
  if (type === 'fails') return `also starts when ${name} has failed`;
  if (type === 'empty') return `also starts when ${name} has no items`;
  if (type === 'unfinished') return `can start while ${name} is still open`;
  return holder.id === required.id
    ? `also starts when ${name} is skipped or not reached`
    : `can start although ${name}, inside ${show(holder.id)}, has not ${outcomeOf(requires)}`;
}
