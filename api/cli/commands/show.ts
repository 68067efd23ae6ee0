import { blocksAround } from '../../../machines/run.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { connected } from '../connection/connection.ts';
import { everyItem } from '../every-item.ts';
import { ExitCode } from '../exit.ts';
import { type RunTree, readTree } from '../follow/run-tree.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { duration, localTime, printValues, rowsOf, statusWord } from '../print/run.ts';
import { indent, oneLine, type Piece, paint, print, printJson, table } from '../print/terminal.ts';
import { printWaits } from '../print/waits.ts';

export async function show(invocation: Invocation, _options: object, id: string): Promise<number> {
  const { tree, retries } = await connected(invocation, 'brief', (connection) =>
    connection.repeatable(async (workspace) => ({
      tree: await readTree(workspace, id),
      retries: invocation.json ? 0 : await countRetries(workspace, id),
    })),
  );
  if (invocation.json) printJson(tree.root);
  else printRun(invocation, tree, retries);
  return ExitCode.ok;
}

/** A run does not keep this number, so its history is read, a page at a time. */
async function countRetries(workspace: WorkspaceClient, id: string): Promise<number> {
  const retries = await everyItem(async (query) => {
    const page = await workspace.history(id, query);
    return { ...page, items: page.items.filter(({ type }) => type === 'run.retried') };
  });
  return retries.length;
}

function printRun(invocation: Invocation, { root: run, children, waits }: RunTree, retries: number): void {
  const retried = `${retries === 1 ? 'once' : `${retries} times`}. The earlier attempts and handlers are in: ${commandLine(invocation, 'logs', [run.id])}`;
  const facts: [string, Piece | null][] = [
    ['Run', run.dryRun ? `${run.id} (dry run)` : run.id],
    ['Template', `${oneLine(run.templateId)}, version ${run.templateVersion}`],
    ['Status', statusWord(run.status)],
    ['Started', localTime(run.createdAt)],
    ['Started by', run.startedBy && oneLine(run.startedBy)],
    ['Took', duration(run.createdAt, run.finishedAt)],
    ['Retried', retries > 0 ? retried : null],
    ['Cost', run.costCents > 0 || run.tokens > 0 ? `${run.costCents} cents, ${run.tokens} tokens` : null],
    ['Parent', run.parentPipelineRunId],
    ...children.map(({ run: child }): [string, Piece] => ['Child', `${child.id} (${child.status})`]),
    ...run.warnings.map((warning): [string, Piece] => ['Warning', warning]),
  ];
  table(
    print,
    facts.flatMap(([name, value]) => (value ? [[paint('dim', name), value]] : [])),
  );

  print();
  table(print, [
    ['STEP', 'STATUS', 'TOOK', ''].map((title) => paint('dim', title)),
    ...run.steps.flatMap((step) =>
      rowsOf(step).map(({ name, state, details }) => [
        '  '.repeat(blocksAround(run.steps, step).length + (step.block && state !== step ? 1 : 0)) + name,
        statusWord(state.status),
        state.status === 'skipped' ? '' : duration(state.startedAt, state.finishedAt),
        details.join(', '),
      ]),
    ),
  ]);

  const errors = run.steps
    .flatMap(rowsOf)
    .flatMap(({ name, state: { error } }) => (error && !run.error?.includes(error) ? `${name}: ${error}` : []));
  if (run.error) errors.unshift(run.error);
  if (errors.length > 0) print(paint('dim', '\nERRORS\n'), paint('red', indent(errors.join('\n'), 2)));

  for (const [title, values] of Object.entries({ INPUT: run.input, STATE: run.state })) {
    if (Object.keys(values).length === 0) continue;
    print(paint('dim', `\n${title}`));
    printValues(values);
  }
  printWaits(print, invocation, waits);
}
