import type { AuditFilter } from '../../audit.ts';
import { connected } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { localTime } from '../print/run.ts';
import { note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';

export async function audit(
  invocation: Invocation,
  options: AuditFilter & { since?: string; until?: string },
): Promise<number> {
  const { actor, operation, target, since, until, limit, cursor } = options;
  const filter = { actor, operation, target, since, until };
  const page = await connected(invocation, 'brief', (connection) =>
    connection.repeatable((workspace) => workspace.listAudit({ ...filter, limit, cursor })),
  );
  if (invocation.json) {
    printJson(page);
  } else if (page.items.length === 0) {
    note('No entries.');
  } else {
    table(print, [
      ['TIME', 'WHO', 'OPERATION', 'TARGET', 'OUTCOME', 'DETAILS'].map((title) => paint('dim', title)),
      ...page.items.map((entry) => {
        const details = Object.entries(entry.details).map(([name, value]) => `${name}=${value}`);
        const cells = [entry.actor ?? '-', entry.operation, entry.target ?? '-', entry.outcome, details.join(' ')];
        return [localTime(entry.at), ...cells.map((cell) => oneLine(cell))];
      }),
    ]);
    if (page.nextCursor !== null) {
      const next = { ...filter, limit: String(limit), cursor: page.nextCursor };
      note('\nThere are more:\n  ', paint('cyan', commandLine(invocation, 'audit', [], next)));
    }
  }
  return ExitCode.ok;
}
