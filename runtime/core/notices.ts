// Decides which notices a turn causes. They are stored with its commit, and `runtime/notices/` sends them afterwards.
import type { JsonObject } from '../../machines/json.ts';
import type { GateEvent } from './gate-events.ts';
import { urlOfRun } from './run.ts';
import type { Turn } from './turn.ts';

/** A receiver in the format `json` gets this as it is. `id` is the same each time that the notice is sent. */
export type Notice = JsonObject & { id: string; event: 'gate' | 'failure'; text: string; url: string | null };

/** Gives a row for each notice and each receiver that wants it. `data` is JSON text. */
export function noticeRowsOf(turn: Turn, gates: readonly GateEvent[]): { urlEnv: string; data: string }[] {
  return noticesOf(turn, gates).flatMap((notice) =>
    turn.notify
      .filter(({ on }) => on.includes(notice.event))
      .map(({ urlEnv }) => ({ urlEnv, data: JSON.stringify(notice) })),
  );
}

function noticesOf(turn: Turn, gates: readonly GateEvent[]): Notice[] {
  const { id, workspace, parentId, template, lineage } = turn.identity;
  const templateId = template.definition.id;
  const url = urlOfRun(turn.publicUrl, turn.identity);
  const notices = gates
    .filter(({ type }) => type === 'GateOpened')
    .map(({ seq, data }): Notice => {
      const text = `Run ${id} of ${templateId} waits for an answer at "${data.address}"${data.prompt ? `: ${data.prompt}` : ''}`;
      return { ...data, id: `${id}.${seq}`, event: 'gate', text, url };
    });
  // A child's failure reaches its parent, which either handles it or fails in turn.
  if (turn.status !== 'failed' || turn.before.status === 'failed' || parentId !== null) return notices;
  const { error } = turn.snapshot.context;
  const facts = {
    run_id: id,
    template_id: templateId,
    workspace_id: workspace,
    started_by: lineage.startedBy ?? null,
    error,
  };
  const text = `Run ${id} of ${templateId} failed. ${error}`;
  return [...notices, { ...facts, id: `${id}.${turn.seq}`, event: 'failure', text, url }];
}
