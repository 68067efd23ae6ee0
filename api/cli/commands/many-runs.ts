// `retry` and `cancel` take one run, several, or a filter.
import { createInterface } from 'node:readline/promises';
import type { ChangedRuns } from '../../engine.ts';
import { type Connection, connected } from '../connection/connection.ts';
import { localUser } from '../connection/local-server.ts';
import { ExitCode, UsageError } from '../exit.ts';
import { canAsk } from '../follow/ask.ts';
import { exitCodeOfAll, followEach } from '../follow/follow-each.ts';
import type { Invocation } from '../invocation.ts';
import { statusWord } from '../print/run.ts';
import { note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';
import { type FilterOptions, filterOf } from '../run-filter.ts';
import { cancelOne, followHandlers, runsWithHandlers } from './cancel.ts';
import { retryOne } from './control.ts';

interface SelectionOptions extends FilterOptions {
  yes?: boolean;
}

export async function retry(invocation: Invocation, options: SelectionOptions, ...given: string[]): Promise<number> {
  const only = onlyRun(options, given);
  if (only !== undefined) return retryOne(invocation, only);
  return connected(invocation, 'lasting', async (connection) => {
    const ids = given.length > 0 ? given : await confirmed(invocation, connection, 'retry', options);
    const { items, refused } = await connection.once((workspace) => workspace.retryRuns({ ids, actor: localUser() }));
    const runs = await followEach(
      invocation,
      connection,
      items.map(({ id }) => id),
    );
    return report(invocation, { items: runs, refused }, exitCodeOfAll(runs));
  });
}

export async function cancel(invocation: Invocation, options: SelectionOptions, ...given: string[]): Promise<number> {
  const only = onlyRun(options, given);
  if (only !== undefined) return cancelOne(invocation, only);
  return connected(invocation, 'brief', async (connection) => {
    const ids = given.length > 0 ? given : await confirmed(invocation, connection, 'cancel', options);
    const toFollow = await runsWithHandlers(connection, ids);
    const { items, refused } = await connection.once((workspace) => workspace.cancelRuns({ ids }));
    const exitCode = toFollow.length > 0 ? await followHandlers(invocation, connection, toFollow) : ExitCode.ok;
    for (const item of toFollow.length > 0 ? items : []) {
      item.status = (await connection.repeatable((workspace) => workspace.getRun(item.id))).status;
    }
    return report(invocation, { items, refused }, exitCode);
  });
}

/** Gives the id if exactly one run is named. It refuses a call with both ids and a filter, or with neither. */
function onlyRun(options: FilterOptions, ids: string[]): string | undefined {
  const hasFilter = Object.values(filterOf(options)).some((value) => value !== undefined);
  if (hasFilter === ids.length > 0) throw new UsageError('Give either the ids of runs, or a filter such as --template');
  return ids.length === 1 ? ids[0] : undefined;
}

/** Gives the ids that the person agreed to, so that a run which begins to match meanwhile is left alone. */
async function confirmed(
  { signal }: Invocation,
  connection: Connection,
  verb: 'retry' | 'cancel',
  options: SelectionOptions,
): Promise<string[]> {
  const selection = { filter: filterOf(options), preview: true };
  const { items } = await connection.repeatable((workspace) => workspace[`${verb}Runs`](selection));
  const found = `The filter finds ${items.length} ${items.length === 1 ? 'run' : 'runs'} to ${verb}.`;
  if (options.yes || items.length === 0) note(found);
  else if (!canAsk()) throw new UsageError(`${found} Nothing was changed. Add --yes to go ahead`);
  else if (!(await agrees(`${found} Go ahead? [y/N] `, signal))) throw new UsageError('Nothing was changed');
  return items.map(({ id }) => id);
}

async function agrees(question: string, signal: AbortSignal): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return /^y(es)?$/i.test((await terminal.question(question, { signal })).trim());
  } catch {
    // The question was ended with Ctrl-C or Ctrl-D.
    return false;
  } finally {
    terminal.close();
  }
}

function report({ json }: Invocation, { items, refused }: ChangedRuns, exitCode: number): number {
  if (json) printJson({ items: items.map(({ id, status }) => ({ id, status })), refused });
  else
    table(
      print,
      items.map(({ id, status }) => [id, statusWord(status)]),
    );
  for (const { id, message } of refused) note(paint('red', `${oneLine(id)}: ${message}`));
  return refused.length > 0 ? ExitCode.refused : exitCode;
}
