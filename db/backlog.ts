import type { Database } from './database.ts';

export interface Backlog {
  queued: number;
  running: number;
  suspended: number;
  /** This is when the earliest timer of any run is due, in milliseconds since 1970. */
  firstTimer: number | null;
}

const selectBacklog = `
  select count(*) filter (where status = 'queued')::integer as queued,
    count(*) filter (where status = 'running')::integer as running,
    count(*) filter (where status = 'suspended')::integer as suspended,
    (select (extract(epoch from min(wake_at)) * 1000)::float8 from runchart.runs) as "firstTimer"
  from runchart.runs where finished_at is null`;

/** Counts the unfinished runs of all workspaces. The cost does not grow with the number of ended runs. */
export async function readBacklog(database: Database): Promise<Backlog> {
  const [backlog] = await database.prepared<Backlog>(selectBacklog, []);
  return backlog as Backlog;
}
