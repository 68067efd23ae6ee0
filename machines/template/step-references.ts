// Checks the expressions and placeholders of a template: their syntax, and the steps and fields that they name.
import { analyzeExpression } from '../expression/expression.ts';
import { placeholdersIn } from '../placeholders.ts';
import { findStep, type StepsById } from './graph.ts';
import { placedConditions } from './loop.ts';
import type { Report } from './report.ts';
import type { ReadStep } from './step.ts';
import { didYouMean, listOf, show } from './wording.ts';
import { at, atOffset, textsIn, type Written } from './written.ts';

const stepFields = ['status', 'route', 'output', 'error', 'answeredBy'];
const runFields = ['id', 'status', 'error', 'failedStep', 'startedBy', 'url'];

export function checkReferences(template: Written, steps: readonly ReadStep[], byId: StepsById, report: Report): void {
  for (const text of [at(template, 'env'), at(template, 'cwd')].flatMap(textsIn)) checkPlaceholders(text, byId, report);
  for (const text of textsIn(at(template, 'env'))) checkForeignSyntax(text, 'error', report);
  for (const text of textsIn(at(template, 'cwd'))) checkForeignSyntax(text, 'warning', report);
  for (const read of steps) checkStep(read, byId, report.aboutStep(read.step.id));
}

function checkStep({ step, written, config, renderedTexts }: ReadStep, byId: StepsById, report: Report): void {
  if (step.config.if !== undefined) checkExpression('if', step.config.if, at(config, 'if'), byId, report);
  for (const [condition, place] of step.repeat ? placedConditions(step.repeat, written) : []) {
    if (typeof condition === 'string') checkExpression('until', condition, place, byId, report);
  }
  const textsOf = (...fields: string[]): Written[] => fields.flatMap((field) => textsIn(at(config, field)));
  const values = [...textsOf('checkout', 'ref', 'branch', 'env', 'cwd', 'artifacts'), ...textsIn(at(written, 'each'))];
  const rendered = new Set(renderedTexts);
  const others = textsOf('prompt', 'show', 'model', 'extras').filter(({ value }) => rendered.has(value as string));
  // The bodies of `run` and `script` report ${{ }} themselves.
  for (const text of [...values, ...others, ...textsOf('ask', 'run', 'script')]) checkPlaceholders(text, byId, report);
  for (const text of values) checkForeignSyntax(text, 'error', report);
  // In a sentence, "${{price}}" is an amount in dollars.
  for (const text of textsOf('ask')) checkForeignSyntax(text, 'error', report, /\$\{\{\s/);
  for (const text of others) checkForeignSyntax(text, 'warning', report, /\$\{\{\s/);
}

function checkExpression(field: string, text: string, written: Written, byId: StepsById, report: Report): void {
  const { problem, steps, run } = analyzeExpression(text);
  if (problem) {
    report.error(
      'schema',
      `${field} is not a valid expression: ${problem.message.replace(/[^?]$/, '$&.')}`,
      atOffset(written, problem.offset),
    );
  }
  for (const { id, field: name, offset } of steps) checkStepField(id, name, atOffset(written, offset), byId, report);
  for (const { field: name, offset } of run) checkField('run', name, runFields, atOffset(written, offset), report);
}

function checkPlaceholders(written: Written, byId: StepsById, report: Report): void {
  const text = written.value as string;
  if (!text.includes('$steps') && !text.includes('$run')) return;
  const starts = text.matchAll(/(?<!\\)\{\{[ \t]*\$(?:steps|run)\b[^\n]*?\}\}/g);
  for (const { 0: found, index } of starts) {
    const place = atOffset(written, index);
    for (const { source, step, key } of placeholdersIn(found)) {
      if (source === 'run') checkField('run', key, runFields, place, report);
      if (step !== undefined) checkStepField(step, key.startsWith('output.') ? 'output' : key, place, byId, report);
    }
  }
}

function checkStepField(id: string, field: string | undefined, place: Written, byId: StepsById, report: Report): void {
  const named = findStep({ id, place }, byId, report);
  if (!named || field === undefined) return;
  checkField(`the step ${show(id)}`, field, stepFields, place, report);
  if (field === 'output' && named.outputKey === undefined) {
    report.error('unknown-step', `the output of ${show(id)} is not kept. Give that step an outputKey.`, place);
  }
}

function checkField(owner: string, field: string, known: readonly string[], place: Written, report: Report): void {
  if (known.includes(field)) return;
  const problem = field === '' ? `a field of ${owner} must be named.` : `${owner} has no field ${show(field)}.`;
  report.error('schema', `${problem}${didYouMean(field, known)} The fields are ${listOf(known, 'and')}.`, place);
}

function checkForeignSyntax(written: Written, severity: 'error' | 'warning', report: Report, syntax = /\$\{\{/): void {
  const text = written.value as string;
  const offset = text.search(syntax);
  if (offset < 0) return;
  const remedy = /^\$\{\{\s*secrets\./.test(text.slice(offset))
    ? "List the secret's name under secrets, and a script has it as a variable."
    : 'Write {{key}}, with no dollar sign.';
  const code = severity === 'error' ? 'schema' : 'literal-placeholder';
  report.add(severity, code, `\${{ }} is GitHub Actions' syntax. ${remedy}`, atOffset(written, offset));
}
