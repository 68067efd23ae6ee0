import { connected } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';

export async function workers(invocation: Invocation): Promise<number> {
  const page = await connected(invocation, 'brief', (connection) =>
    connection.repeatable((workspace) => workspace.listWorkers()),
  );
  if (invocation.json) printJson(page);
  else if (page.items.length === 0) note('No template, token or worker names a queue.');
  else {
    table(print, [
      ['QUEUE', 'BACKLOG', 'WORKERS'].map((title) => paint('dim', title)),
      ...page.items.map(({ name, backlog, workers }) => [
        oneLine(name),
        String(backlog),
        oneLine(workers.map(({ id }) => id).join(', ')) || 'none',
      ]),
    ]);
  }
  return ExitCode.ok;
}
