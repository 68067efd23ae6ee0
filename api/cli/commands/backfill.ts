import { connected } from '../connection/connection.ts';
import { localUser } from '../connection/local-server.ts';
import { ExitCode } from '../exit.ts';
import { exitCodeOfAll, followEach } from '../follow/follow-each.ts';
import type { Invocation } from '../invocation.ts';
import { statusWord } from '../print/run.ts';
import { note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';
import { checkIsCurrent } from '../project/check-current.ts';
import { loadProjectTemplates } from '../project/load-once.ts';

interface BackfillOptions {
  from: string;
  to: string;
}

/** The runs that an earlier backfill started are followed too, so repeating the command finishes an interrupted one. */
export function backfill(invocation: Invocation, { from, to }: BackfillOptions, templateId: string): Promise<number> {
  return connected(invocation, 'lasting', async (connection) => {
    checkIsCurrent(templateId, await loadProjectTemplates(invocation, connection));
    const { items } = await connection.once((workspace) =>
      workspace.backfill(templateId, { from, to, actor: localUser() }),
    );
    const runs = await followEach(
      invocation,
      connection,
      items.flatMap(({ runId }) => runId ?? []),
    );
    const statuses = new Map(runs.map(({ id, status }) => [id, status]));
    const instants = items.map((item) => ({ ...item, status: statuses.get(item.runId ?? '') ?? null }));
    if (invocation.json) printJson({ items: instants });
    else if (items.length === 0) note('The schedule planned no run in this range.');
    else {
      table(print, [
        ['PLANNED', 'OUTCOME', 'RUN', 'STATUS'].map((title) => paint('dim', title)),
        ...instants.map(({ plannedAt, outcome, runId, reason, status }) => [
          plannedAt,
          outcome,
          runId ?? '',
          status ? statusWord(status) : oneLine(reason ?? ''),
        ]),
      ]);
    }
    return items.some(({ outcome }) => outcome === 'refused') ? ExitCode.refused : exitCodeOfAll(runs);
  });
}
