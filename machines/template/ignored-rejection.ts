import { analyzeExpression } from '../expression/expression.ts';
import { askBodyKey } from './ask.ts';
import { isBlock } from './model.ts';
import type { Report } from './report.ts';
import type { ReadStep } from './step.ts';
import { show } from './wording.ts';
import { at } from './written.ts';

/** Warns of each `ask` that a loop's `until` names without reading its decision, since a rejection then ends the loop. */
export function warnOfIgnoredRejections(loop: ReadStep, report: Report): void {
  const until = loop.step.repeat?.until ?? [];
  const analyses = until.filter((condition) => typeof condition === 'string').map(analyzeExpression);
  const references = analyses.flatMap(({ steps }) => steps);
  const keys = analyses.flatMap((analysis) => analysis.keys);
  for (const read of loop.step.steps ? (loop.inner?.steps ?? []) : [loop]) {
    const { step, outputKey = step.id } = read;
    if (step.bodyKey !== askBodyKey || step.kind !== 'router' || (read !== loop && isBlock(step))) continue;
    const fields = references.filter(({ id }) => id === step.id).map(({ field }) => field);
    const readsDecision =
      fields.some((field) => field === undefined || field === 'route' || field === 'output') ||
      keys.some((key) => `${key}.`.startsWith(`${outputKey}.`)) ||
      until.some((condition) => typeof condition !== 'string' && condition.step === step.id);
    if (fields.length === 0 || readsDecision) continue;
    const message =
      `until does not read the decision of ${show(step.id)}, which completes on a rejection too. ` +
      `Write { step: ${show(step.id)}, route: approved }. If any answer may end the loop, add extras.allow: [ignored-rejection].`;
    report.warn('ignored-rejection', message, at(loop.written, 'repeat', 'until'));
  }
}
