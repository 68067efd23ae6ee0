import { and, eq, isNotNull, type SQL } from 'drizzle-orm';
import type { RunKey } from '../machines/commit.ts';
import type { Database, Orm } from './database.ts';
import { inbox } from './schema/inbox.ts';

/** This query gives the unread messages of the run with workspace `$1` and id `$2`, oldest first, as a JSON list. */
export const unreadMessages = `
  select concat('[', string_agg(format('{"id":%s,"wantsReply":%s,"at":%s,"message":%s}',
    id, wants_reply::text, extract(epoch from sent_at) * 1000, message), ',' order by id), ']') as inbox
  from runchart.inbox where workspace = $1 and run_id = $2::uuid and reply is null`;

export async function readInbox(database: Database, { workspace, id }: RunKey): Promise<string> {
  return (await database.prepared<{ inbox: string }>(unreadMessages, [workspace, id]))[0]?.inbox ?? '[]';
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
