import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { recordOf } from '../../machines/chart/context.ts';
import { fulfils, ruleInWords } from '../../machines/check/rules.ts';
import type { Run } from './run.ts';

/**
 * Says why a step must not be executed, if a rule forbids it. Rules are proved when their template is saved, so this
 * catches only what no proof can foresee: a router that chose a route which its body does not declare, or a fork that kept
 * steps of another version.
 */
export function brokenRuleOf(run: Run, step: IndexedStep): string | undefined {
  const { definition, chart } = run.identity.template;
  for (const rule of definition.rules) {
    if (rule.step !== step.id) continue;
    if (fulfils(recordOf(run.snapshot.context, chart.steps.get(rule.requires.step)), rule)) continue;
    return `It was not executed, because a rule says that ${ruleInWords(rule)}`;
  }
  return undefined;
}
