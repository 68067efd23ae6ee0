// Checks the parts of a template that are evaluated before a run exists: `concurrency.key`, and a trigger's `if` and `with`.
import { analyzeExpression } from '../expression/expression.ts';
import { placeholdersIn } from '../placeholders.ts';
import { broughtKeys } from '../trigger.ts';
import type { TriggerFields } from './model.ts';
import type { Report } from './report.ts';
import { didYouMean, listOf, show } from './wording.ts';
import { at, textsIn, type Written } from './written.ts';

export function checkConcurrencyKey(template: Written, report: Report): void {
  const written = at(template, 'concurrency', 'key');
  inputKeysIn(written, 'concurrency.key', report);
  refuseActionsSyntax(written, 'concurrency.key', report);
}

export function checkTriggerFields(
  type: string,
  fields: TriggerFields,
  entry: Written,
  name: string,
  report: Report,
): void {
  for (const text of textsIn(at(entry, 'input'))) {
    if (placeholdersIn(String(text.value)).length === 0) continue;
    const message = `${name}.input is not rendered, so ${show(text.value)} stays as it is. To render it, move it to "with".`;
    report.warn('literal-placeholder', message, text);
  }

  // A caller or an event may bring any key, but those of a schedule and a webhook are known.
  const known = broughtKeys.get(type)?.concat(Object.keys(fields.input ?? {}));
  const warnOfMissing = (keys: string[], field: string, place: Written): void => {
    for (const key of keys) {
      if (!known || known.some((each) => key === each || key.startsWith(`${each}.`))) continue;
      const hint =
        didYouMean(key.split('.')[0], known) || (type === 'webhook' ? ` Did you mean "payload.${key}"?` : '');
      const brought = `a ${type} brings only ${listOf(known.map(show), 'and')}`;
      report.warn('missing-key', `${name}.${field} reads ${show(key)}, but ${brought}.${hint}`, place);
    }
  };
  for (const text of textsIn(at(entry, 'with'))) {
    refuseActionsSyntax(text, `${name}.with`, report);
    warnOfMissing(inputKeysIn(text, `${name}.with`, report), 'with', text);
  }

  if (fields.if === undefined) return;
  const condition = at(entry, 'if');
  const { problem, keys, steps, run } = analyzeExpression(fields.if);
  if (problem) report.error('schema', `${name}.if is not a valid expression: ${problem.message}.`, condition);
  else if (steps.length + run.length > 0) {
    report.error('schema', `${name}.if is tested before a run exists, so it cannot read "steps" or "run".`, condition);
  } else warnOfMissing(keys, 'if', condition);
}

/** Gives the keys that a text needs from the input, and reports each placeholder that reads anything else. */
function inputKeysIn(text: Written, name: string, report: Report): string[] {
  return placeholdersIn(typeof text.value === 'string' ? text.value : '').flatMap(({ key, source, optional }) => {
    if (source === 'any' || source === 'trigger') return optional ? [] : [key];
    report.error('schema', `${name} is rendered before a run exists, so it cannot read $${source}.`, text);
    return [];
  });
}

function refuseActionsSyntax(text: Written, name: string, report: Report): void {
  if (typeof text.value !== 'string' || !text.value.includes('${{')) return;
  report.error('schema', `${name} has "\${{", which is GitHub Actions' syntax. Write {{key}}, without the $.`, text);
}
