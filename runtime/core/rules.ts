import type { RecordedFiles } from '../../machines/chart/context.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { ruleInWords } from '../../machines/check/rules.ts';
import type { Run } from './run.ts';

/**
 * Says why a step must not be executed, if a rule forbids it. Rules are proved when their template is saved, so this
 * catches only what no proof can foresee: a router that chose a route which its body does not declare, or a fork that kept
 * steps of another version.
 */
export function brokenRuleOf(
  { identity, snapshot }: Pick<Run, 'identity' | 'snapshot'>,
  instance: StepInstance,
): string | undefined {
  const { definition, chart } = identity.template;
  for (const rule of definition.rules) {
    if (rule.step !== instance.step.id) continue;
    const { step, route } = rule.requires;
    const outcome = chart.viewFrom(snapshot, instance.frame).outcomeOf(step);
    if (outcome.status === 'completed' && (route === undefined || outcome.route === route)) continue;
    return `It was not executed, because a rule says that ${ruleInWords(rule)}`;
  }
  return undefined;
}

/** These are the files as they were when a required step started: once, or once for each of its items. */
export interface ExpectedFiles {
  required: string;
  files: readonly RecordedFiles[];
}

export function expectedFilesOf({ identity, snapshot }: Run, { frame, step }: StepInstance): ExpectedFiles[] {
  const { chart } = identity.template;
  const view = chart.viewFrom(snapshot, frame);
  return (step.comparesFiles ?? []).map((required) => ({ required, files: view.filesOf(required) }));
}
