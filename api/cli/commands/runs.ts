import { connected } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { duration, localTime, statusWord } from '../print/run.ts';
import { note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';
import { type FilterOptions, filterFlags, filterOf } from '../run-filter.ts';

interface RunsOptions extends FilterOptions {
  limit: number;
  cursor?: string;
}

export async function runs(invocation: Invocation, options: RunsOptions): Promise<number> {
  const { limit, cursor } = options;
  const filter = filterOf(options);
  const page = await connected(invocation, 'brief', (connection) =>
    connection.repeatable((workspace) => workspace.listRuns({ ...filter, limit, cursor })),
  );
  if (invocation.json) {
    printJson(page);
  } else if (page.items.length === 0) {
    note('No runs.');
  } else {
    table(print, [
      ['RUN', 'TEMPLATE', 'STATUS', 'STARTED', 'TOOK'].map((title) => paint('dim', title)),
      ...page.items.map((run) => [
        run.id,
        oneLine(run.templateId),
        statusWord(run.status),
        localTime(run.createdAt),
        duration(run.createdAt, run.finishedAt),
      ]),
    ]);
    if (page.nextCursor !== null) {
      const next = { ...filterFlags(options), limit: String(limit), cursor: page.nextCursor };
      note('\nThere are more:\n  ', paint('cyan', commandLine(invocation, 'runs', [], next)));
    }
  }
  return ExitCode.ok;
}
