import { messageOf, RunchartError } from '../../../machines/errors.ts';
import { describeGoal, type Goal, goalKinds, keyOf } from '../../../machines/paths/goals.ts';
import { planSuite, type TestOptions } from '../../testing/suite.ts';
import { ExitCode } from '../exit.ts';
import { parseInputs } from '../inputs.ts';
import type { Invocation } from '../invocation.ts';
import { indent, note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';
import { loadModules } from '../project/modules.ts';
import { readTemplateFile, TemplateFileError } from '../template-file.ts';

interface TestFlags {
  input?: string[];
  execute?: string[];
}

const plurals = {
  trigger: 'triggers',
  step: 'steps',
  route: 'routes',
  skip: 'runWhen skips',
  if: 'if skips',
  items: 'lists of two items',
  empty: 'empty lists',
  round: 'second rounds',
  lastRound: 'loops that run out',
  retry: 'retries',
  timeout: 'timeouts',
  failure: 'failures',
};

export async function test({ settings, json, signal }: Invocation, flags: TestFlags, file: string): Promise<number> {
  const { paths, goals } = await planFile(file, {
    // A project's bodies do real work, so only their declarations are used unless the user asks for them by name.
    ...(await loadModules(settings.project)),
    execute: flags.execute ?? [],
    input: parseInputs(flags.input ?? []),
    limits: settings.engine.limits,
  });

  const played: { description: string; error: string | null }[] = [];
  const covered = new Set<string>();
  for (const { description, covers, run } of paths) {
    signal.throwIfAborted();
    const error = await run().then(() => null, messageOf);
    played.push({ description, error });
    (json ? note : print)(error === null ? paint('green', '✓ ') : paint('red', '✗ '), oneLine(description));
    if (error === null) for (const goal of covers) covered.add(keyOf(goal));
    else if (!json) print(indent(error, 4));
  }

  const failed = played.filter(({ error }) => error !== null).length;
  const uncovered = goals.filter((goal) => !covered.has(keyOf(goal)));
  if (json) {
    printJson({
      ok: failed === 0,
      paths: played,
      covered: goals.filter((goal) => covered.has(keyOf(goal))),
      uncovered,
    });
  } else {
    print(`\n${played.length - failed} of ${played.length} paths passed. They cover`);
    printCoverage(goals, uncovered);
  }
  return failed === 0 ? ExitCode.ok : ExitCode.failed;
}

async function planFile(path: string, options: TestOptions): Promise<ReturnType<typeof planSuite>> {
  const { text } = await readTemplateFile(path);
  try {
    return planSuite(text, options);
  } catch (error) {
    throw error instanceof RunchartError && error.issues?.length ? new TemplateFileError(path, error) : error;
  }
}

function printCoverage(goals: readonly Goal[], uncovered: readonly Goal[]): void {
  const rows = goalKinds.flatMap((kind) => {
    const count = (among: readonly Goal[]): number => among.filter((goal) => goal.kind === kind).length;
    return count(goals) === 0 ? [] : [[`  ${count(goals) - count(uncovered)} of ${count(goals)}`, plurals[kind]]];
  });
  table(print, rows);
  if (uncovered.length > 0) print(paint('yellow', '\nOn no path that passed:'));
  for (const goal of uncovered) print(`  ${oneLine(describeGoal(goal))}`);
}
