import { and, eq, isNotNull, type SQL, sql } from 'drizzle-orm';
import type { OutsideEvent } from '../machines/chart/wait.ts';
import type { RunKey } from '../machines/commit.ts';
import type { Database, Orm } from './database.ts';
import { inbox } from './schema/inbox.ts';

/** A turn reads a page of its inbox, which ends with the message that reaches either of these. */
const maxPage = { messages: 1000, bytes: 4 * 2 ** 20 };
/** One statement writes about this much when it gives an event to many runs. */
const maxFanOut = { rows: 1000, bytes: 16 * 2 ** 20 };

export interface InboxPage {
  /** This is a JSON list of the messages, oldest first. It is null if they have more bytes than the reader allows. */
  inbox: string | null;
  hasMoreInbox: boolean;
  bytes: number;
}

// In these parts of a query, the run has the workspace `$1` and the id `$2`.
const unread = 'from runchart.inbox where workspace = $1 and run_id = $2::uuid and reply is null';

/** Measures the next page without reading its messages. It must be joined as `page`. */
export const inboxPage = (condition = 'true'): string => `(select max(id) as last, coalesce(sum(bytes), 0) as bytes
  from (select id, bytes, sum(bytes) over (order by id) - bytes as before
    from (select id, octet_length(message) as bytes ${unread} and ${condition} order by id limit ${maxPage.messages}) m) m
  where before < ${maxPage.bytes})`;

/** Selects the columns of an `InboxPage`. The messages are read only where `fits` holds. */
export const inboxColumns = (fits: string): string => `case when ${fits} then
    (select concat('[', string_agg(format('{"id":%s,"wantsReply":%s,"at":%s,"message":%s}',
      id, wants_reply::text, extract(epoch from sent_at) * 1000, message), ',' order by id), ']')
    ${unread} and id <= page.last) end as inbox,
  exists (select ${unread} and id > page.last) as "hasMoreInbox"`;

const selectInbox = `select page.bytes::float8, ${inboxColumns('page.bytes <= $3::text::float8')} from ${inboxPage()} page`;

export async function readInbox(database: Database, { workspace, id }: RunKey, maxBytes: number): Promise<InboxPage> {
  return (await database.prepared<InboxPage>(selectInbox, [workspace, id, String(maxBytes)]))[0] as InboxPage;
}

/** Gives an event to the steps that wait for it. The database makes the copies, so this process holds only one. */
export async function sendToWaiters(
  orm: Orm,
  workspace: string,
  event: OutsideEvent,
  waiters: readonly { runId: string; step: number; since: number }[],
): Promise<void> {
  if (waiters.length === 0) return;
  const text = JSON.stringify(event);
  const rows = Math.min(maxFanOut.rows, Math.ceil(maxFanOut.bytes / text.length));
  for (let start = 0; start < waiters.length; start += rows) {
    const batch = waiters.slice(start, start + rows).map(({ runId, step, since }) => ({ runId, step, since }));
    await orm.execute(sql`insert into runchart.inbox (workspace, run_id, message)
      select ${workspace}::text, "runId", format('{"type":"published","step":%s,"since":%s,"event":%s}', step, since, ${text}::text)
      from json_to_recordset(${JSON.stringify(batch)}::text::json) as w("runId" uuid, step integer, since integer)`);
  }
}

export async function sendMessages(
  orm: Orm,
  workspace: string,
  messages: { runId: string; message: unknown }[],
): Promise<void> {
  // A statement takes at most 65,535 parameters.
  for (let start = 0; start < messages.length; start += 1000) {
    await orm.insert(inbox).values(messages.slice(start, start + 1000).map((message) => ({ workspace, ...message })));
  }
}

/** Leaves a message for the node that owns a run, and returns the number to pass to `takeReply`. */
export async function sendRequest(orm: Orm, { workspace, id }: RunKey, message: unknown): Promise<number> {
  const [row] = await orm
    .insert(inbox)
    .values({ workspace, runId: id, message, wantsReply: true })
    .returning({ id: inbox.id });
  return row?.id ?? 0;
}

function request({ workspace, id }: RunKey, number: number): SQL | undefined {
  return and(eq(inbox.workspace, workspace), eq(inbox.runId, id), eq(inbox.id, number));
}

/** Takes the reply to a request, or returns undefined if there is none yet. */
export async function takeReply(orm: Orm, run: RunKey, number: number): Promise<unknown> {
  return (
    await orm
      .delete(inbox)
      .where(and(request(run, number), isNotNull(inbox.reply)))
      .returning({ reply: inbox.reply })
  )[0]?.reply;
}
