import type { Database } from './database.ts';

export interface Suspect {
  workspace: string;
  /** This names the work within its workspace, such as `delivery <id>`. */
  name: string;
  /** This number changes when the work gets further, as a run's version does. */
  progress: number;
}

const given = 'json_to_recordset($1::text::json) as g(workspace text, name text, progress integer)';

const deathsSoFar = `case when s.progress <> excluded.progress then 0
  when s.node <> $2::uuid then s.deaths + 1 else s.deaths end`;

const mark = `insert into runchart.suspects as s (workspace, name, progress, node)
  select workspace, name, progress, case when 0 < $3::text::integer then $2::uuid end from ${given} order by workspace, name
  on conflict (workspace, name) do update set progress = excluded.progress, deaths = ${deathsSoFar},
    node = case when ${deathsSoFar} < $3::text::integer then $2::uuid end
  where s.progress <> excluded.progress
    or not exists (select from runchart.nodes n where n.id = s.node and n.id <> $2::uuid and n.lease_until > now())
  returning workspace, name, deaths`;

/**
 * Counts the death of each node that has left a mark on one of these, and gives their counts. Those with fewer than
 * `belowDeaths` get this node's mark. One that another living node has marked is left out.
 */
export async function markSuspects<Item extends Suspect>(
  database: Database,
  items: readonly Item[],
  nodeId: string,
  belowDeaths: number,
): Promise<Map<Item, number>> {
  const keyOf = ({ workspace, name }: Omit<Suspect, 'progress'>): string => `${workspace}\n${name}`;
  const byKey = new Map(items.map((item) => [keyOf(item), item]));
  const params = [asParam([...byKey.values()]), nodeId, String(belowDeaths)];
  const rows = await database.prepared<Suspect & { deaths: number }>(mark, params);
  return new Map(rows.map((row) => [byKey.get(keyOf(row)) as Item, row.deaths]));
}

const clear = `delete from runchart.suspects s using ${given} where s.workspace = g.workspace and s.name = g.name`;

export async function clearSuspects(database: Database, items: readonly Suspect[]): Promise<void> {
  await database.prepared(clear, [asParam(items)]);
}

export async function deleteOldSuspects(database: Database): Promise<void> {
  await database.prepared(`delete from runchart.suspects where created_at < now() - interval '30 days'`, []);
}

function asParam(items: readonly Suspect[]): string {
  return JSON.stringify(items.map(({ workspace, name, progress }) => ({ workspace, name, progress })));
}
