// Even with `-e`, bash goes on after `! command` and after a failure on the left of `&&`. This file finds such
// statements, because a step that contains one can complete although its check failed.
import type { ConfigProblem } from '../../../machines/template/declaration.ts';
import { scanScript, scanSubstitution, skipSpace, wordsBeforeCommand } from './commands.ts';
import { Cursor, NestingTooDeepError, ScanState, type Token } from './cursor.ts';

const connectors = new Set(['&&', '||', '|', '|&']);
const opensCompound = /^(\{|if|while|until|(for|select)\s.*)$/;
/** After a statement, each of these either uses its status or passes it on. */
const usesStatus = /^(then|do|done|elif|else|fi|\}|&)(\s|$)|^(exit|return)$|\$\{?(\?|PIPESTATUS)/;
/** Before `&&`, these commands ask a question, and the script is meant to go on if the answer is no. */
const isCondition = /^(\(\(|(!|\[\[?|test|grep|command -v|which|type)(\s|$))/;

/** Warns of the first statement whose failure bash would ignore. It does not look into subshells or `case`. */
export function ignoredFailures(script: string): ConfigProblem[] {
  if (!/!\s|&&/.test(script) || /\bset \+\w*e/.test(script)) return [];
  const statements = statementsOf(tokensOf(script));
  for (const [index, statement] of statements.entries()) {
    const start = statement.findIndex(({ text }) => text === '!' || !wordsBeforeCommand.has(text));
    const [first, ...rest] = statement.slice(start);
    const next = statements[index + 1]?.[0];
    if (!first || !next || usesStatus.test(next.text)) continue;
    const problem = problemOf(first, rest);
    if (!problem) continue;
    const line = script.slice(0, first.position).split('\n').length;
    const message = `on line ${line} of the script, ${problem} If that is meant, add extras.allow: [ignored-failure].`;
    return [{ severity: 'warning', code: 'ignored-failure', message, path: ['run'] }];
  }
  return [];
}

function problemOf(first: Token, rest: readonly Token[]): string | undefined {
  if (rest.some(({ text }) => text === '||' || opensCompound.test(text))) return undefined;
  if (rest.some(({ text }) => text === '&&')) {
    if (isCondition.test(first.text)) return undefined;
    return 'bash goes on if a command before "&&" fails. Give each command its own line, or end with "|| exit 1".';
  }
  if (first.text !== '!') return undefined;
  return 'bash goes on whatever the command after "!" does. End it with "|| exit 1".';
}

function tokensOf(script: string): Token[] {
  const scanState = new ScanState({ scanScript, scanSubstitution, skipSpace });
  try {
    scanScript(new Cursor(script, scanState));
  } catch (error) {
    if (!(error instanceof NestingTooDeepError)) throw error;
  }
  return scanState.topLevelTokens;
}

/** Groups tokens into statements. A statement is one command, or several that pipes, `&&` and `||` connect. */
function statementsOf(tokens: readonly Token[]): Token[][] {
  const statements: Token[][] = [];
  let previous = ';';
  for (const token of tokens) {
    const { text } = token;
    const isRedirection = /^(\d*[<>]|&>)/.test(text) && previous !== ';';
    const continues =
      connectors.has(text) || connectors.has(previous) || wordsBeforeCommand.has(previous) || isRedirection;
    if (continues) statements.at(-1)?.push(token);
    else if (text !== ';') statements.push([token]);
    previous = text;
  }
  return statements;
}
