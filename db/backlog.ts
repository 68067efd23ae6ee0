import type { Database } from './database.ts';

export interface Backlog {
  queued: number;
  running: number;
  suspended: number;
  /** The earliest timer of any run, in milliseconds since 1970. */
  firstTimer: number | null;
}

const selectBacklog = `
  select count(*) filter (where status = 'queued')::integer as queued,
    count(*) filter (where status = 'running')::integer as running,
    count(*) filter (where status = 'suspended')::integer as suspended,
    (select (extract(epoch from min(wake_at)) * 1000)::float8 from runchart.runs) as "firstTimer"
  from runchart.runs where finished_at is null`;

/** The unfinished runs of all workspaces. Its cost does not grow with those that have ended. */
export async function readBacklog(database: Database): Promise<Backlog> {
  const [backlog] = await database.prepared<Backlog>(selectBacklog, []);
  return backlog as Backlog;
}
