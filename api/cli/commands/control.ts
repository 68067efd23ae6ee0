import { connected } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import { changeAndFollow } from '../follow/change.ts';
import type { Invocation } from '../invocation.ts';
import { statusWord } from '../print/run.ts';
import { oneLine, print, printJson } from '../print/terminal.ts';

export function resume(invocation: Invocation, _options: object, id: string): Promise<number> {
  return changeAndFollow(invocation, id);
}

export function retry(invocation: Invocation, _options: object, id: string): Promise<number> {
  return changeAndFollow(invocation, id, (workspace) => workspace.retry(id));
}

export async function cancel(invocation: Invocation, _options: object, id: string): Promise<number> {
  const run = await connected(invocation, 'brief', (connection) =>
    connection.once((workspace) => workspace.cancel(id)),
  );
  if (invocation.json) printJson(run);
  else print(`Run ${run.id} of ${oneLine(run.templateId)} is `, statusWord(run.status));
  return ExitCode.ok;
}
