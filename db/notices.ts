import type { Database } from './database.ts';

export interface ClaimedNotice {
  id: string;
  workspace: string;
  /** This is JSON text. */
  data: string;
  /** This count includes the attempt that is about to be made. */
  attempts: number;
}

// The column rounds to milliseconds, so a notice that was written an instant ago can lie just ahead of `now()`.
const claim = `update runchart.notices set sender = $2::uuid, attempts = attempts + 1
  where id = (select id from runchart.notices c
    where url_env = $1 and workspace > $3 and due_at <= now() + interval '1 millisecond'
      and not exists (select from runchart.nodes n where n.id = c.sender and n.id <> $2::uuid and n.lease_until > now())
    order by workspace, due_at, id limit 1 for update skip locked)
  returning id::text, workspace, data, attempts`;

/**
 * Takes one of the receiver's due notices that no other living node is sending. Workspaces take turns: this goes
 * to the next workspace after `lastWorkspace` that has a due notice, and takes its oldest.
 */
export async function claimNotice(
  database: Database,
  urlEnv: string,
  nodeId: string,
  lastWorkspace: string,
): Promise<ClaimedNotice | undefined> {
  const [notice] = await database.prepared<ClaimedNotice>(claim, [urlEnv, nodeId, lastWorkspace]);
  return notice ?? (lastWorkspace === '' ? undefined : claimNotice(database, urlEnv, nodeId, ''));
}

export async function deleteNotice(database: Database, id: string): Promise<void> {
  await database.prepared('delete from runchart.notices where id = $1::text::bigint', [id]);
}

const postpone = `update runchart.notices set sender = null, due_at = now() + $2::text::float8 * interval '1 millisecond'
  where id = $1::text::bigint`;

export async function postponeNotice(database: Database, id: string, delayMs: number): Promise<void> {
  await database.prepared(postpone, [id, String(delayMs)]);
}
