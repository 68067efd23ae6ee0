import { sendRequest, takeReply } from '../../db/inbox.ts';
import type { RunKey } from '../../machines/commit.ts';
import { noSuch, RunchartError } from '../../machines/errors.ts';
import type { Command, Reply } from '../core/messages.ts';
import type { Run } from '../core/run.ts';
import type { RunStore } from '../run.ts';
import { requireRun } from '../run.ts';
import type { Peers } from './peers.ts';
import type { Sweeper } from './sweeper.ts';
import type { Watchers } from './watchers.ts';

interface ForwardParts extends RunStore {
  peers: Peers;
  watchers: Watchers;
  sweeper: Sweeper;
}

/**
 * Has the node that owns a run carry out a command, through the run's inbox. If that node lets go of the run or dies
 * first, whoever looks at the run next replies.
 */
export async function forward(parts: ForwardParts, key: RunKey, command: Command): Promise<Run> {
  const { database, peers, watchers, sweeper } = parts;
  const number = await sendRequest(database.orm, key, command);
  peers.announceWork();
  sweeper.sweep();
  // The commit that replies is a change to the run like any other.
  for await (const _ of watchers.follow(key)) {
    const reply = (await takeReply(database.orm, key, number)) as Reply | undefined;
    if (reply?.refusal) throw new RunchartError(reply.refusal.code, reply.refusal.message);
    if (reply) return requireRun(parts, key);
  }
  throw noSuch('run', key.id);
}
