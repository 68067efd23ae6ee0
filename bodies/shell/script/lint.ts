import { placeholdersIn } from '../../../machines/placeholders.ts';
import type { ConfigProblem } from '../../../machines/template/declaration.ts';
import { ignoredFailures } from './ignored-failures.ts';
import { interpreterOf, shebangOf } from './interpreter.ts';
import { cleanScript, lintScript, placeholderText } from './placeholders.ts';

/** Returns the problems of a `script`. The habits that `run` refuses or honours are only warnings here. */
export function lintPlainScript(script: string): ConfigProblem[] {
  const problems = [...lintScript(script), ...noBreakSpaces(script, 'script')];
  const actions = actionsSyntaxIn(script);
  if (actions) problems.push({ severity: 'warning', code: 'literal-placeholder', message: actions, path: ['script'] });
  if (shebangOf(cleanScript(script)) !== undefined) {
    const message =
      'its first line, "#!…", is only a comment in a script. Write "run" for "script" to have it honoured.';
    problems.push({ severity: 'warning', code: 'ignored-shebang', message, path: ['script'] });
  }
  return problems;
}

/** Returns the problems of a `run`. */
export function lintRun(given: string): ConfigProblem[] {
  const script = cleanScript(given);
  const error = (message: string): ConfigProblem[] => [
    { severity: 'error', code: 'unsafe-placeholder', message, path: ['run'] },
  ];
  const actions = actionsSyntaxIn(script);
  if (actions) return error(actions);
  const shebang = shebangOf(script) ?? '';
  const [inShebang] = placeholdersIn(shebang);
  if (inShebang) return error(`${placeholderText(inShebang)} cannot choose the program or its flags on the "#!" line.`);
  if (interpreterOf(script).type === 'bash') {
    const placeholders = lintScript(script).map((each) => ({ ...each, path: ['run'] }));
    return [...placeholders, ...ignoredFailures(script), ...noBreakSpaces(script, 'run')];
  }

  return [...new Set(placeholdersIn(script).map(placeholderText))].flatMap((text) =>
    error(
      `${text} cannot be quoted for "#!${shebang}". Give the step env: { NAME: "${text}" }, and read that variable. ` +
        `If it is meant as text, write \\${text}.`,
    ),
  );
}

/** A command that is copied from a web page may have no-break spaces, which look like spaces but join its words. */
function noBreakSpaces(script: string, field: 'run' | 'script'): ConfigProblem[] {
  const index = script.split('\n').findIndex((line) => /[\u00A0\u2007\u202F]/.test(line));
  if (index < 0) return [];
  const message = `line ${index + 1} of its script has a no-break space, at which bash does not split words. Type the space again.`;
  return [{ severity: 'warning', code: 'no-break-space', message, path: [field] }];
}

/** Explains the first `${{ … }}` of a script. A backslash before the dollar sign shows that it is meant. */
function actionsSyntaxIn(script: string): string | undefined {
  const [written, inside = ''] = /(?<!\\)\$\{\{(.{0,200}?)\}\}/.exec(script) ?? [];
  if (!written) return undefined;
  const [, context, name] = /^(?:(secrets|env|inputs|matrix)\.)?([\w.-]+)$/.exec(inside.trim()) ?? [];
  const fixes: Record<string, string> = {
    secrets: `List ${name} under "secrets", and write $${name}`,
    env: `Write $${name}`,
  };
  const fix = fixes[context ?? ''] ?? `Write {{${name ?? 'key'}}}, without the dollar sign`;
  return `${written} is the syntax of GitHub Actions. ${fix}. For a dollar sign before a value, write \\$.`;
}
