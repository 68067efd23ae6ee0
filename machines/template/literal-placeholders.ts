import { isObject } from '../json.ts';
import { literalPlaceholderWarnings } from '../placeholders.ts';
import type { PipelineDefinition, PipelineStep } from './model.ts';
import type { Report } from './report.ts';
import type { ReadStep } from './step.ts';
import { itemsOf, membersOf, type Written } from './written.ts';

/** Warns of text such as `{{list[0]}}`, which begins with one of the template's keys but is not a placeholder. */
export function warnOfLiteralPlaceholders(
  steps: readonly ReadStep[],
  { inputs }: PipelineDefinition,
  report: Report,
): void {
  const keys = new Set([
    ...inputs.map(({ key }) => key),
    ...steps.flatMap(({ step, outputKey, writes }) => [outputKey, ...writes, ...itemKeysOf(step)]),
  ]);
  for (const { step, config, renderedTexts } of steps) {
    for (const text of renderedTexts) {
      for (const message of literalPlaceholderWarnings(text, (key) => keys.has(key))) {
        report.aboutStep(step.id).warn('literal-placeholder', `${message}.`, findText(text, config) ?? config);
      }
    }
  }
}

function itemKeysOf({ each, as = 'item' }: PipelineStep): string[] {
  if (each === undefined) return [];
  return isObject(each) ? Object.keys(each) : [as];
}

function findText(text: string, written: Written): Written | undefined {
  if (written.value === text) return written;
  const parts = [...itemsOf(written), ...membersOf(written).map(([, member]) => member)];
  return parts.map((part) => findText(text, part)).find(Boolean);
}
