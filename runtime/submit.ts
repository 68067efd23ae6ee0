import { streamJournal } from '../db/history.ts';
import type { RunKey } from '../machines/commit.ts';
import { RunchartError } from '../machines/errors.ts';
import type { Command } from './core/messages.ts';
import type { Run } from './core/run.ts';
import { requestKeyOf } from './request-key.ts';
import { requireRun } from './run.ts';
import type { StartParts } from './start.ts';

type Answer = Omit<Command & { type: 'submit' }, 'type' | 'requestKey'>;

/**
 * Answers a step. An answer that is sent again because its reply was lost would be refused as late, just as another
 * person's would. Its idempotency key tells the two apart, so that its sender learns that it has counted.
 */
export async function submitAnswer(
  parts: StartParts,
  key: RunKey,
  answer: Answer,
  idempotencyKey?: string | null,
): Promise<Run> {
  // A different answer under the same key must not be told that it has counted.
  const about = [answer.step, answer.actor ?? '', JSON.stringify(answer.output)];
  const requestKey = requestKeyOf(idempotencyKey, 'submit', ...about);
  try {
    return await parts.actors.ask(key, { type: 'submit', ...answer, requestKey });
  } catch (error) {
    if (requestKey === undefined || !(error instanceof RunchartError) || error.code !== 'conflict') throw error;
    // An opening is the `seq` at which the gate began to wait, so no earlier entry can be its answer.
    const since = /^\d{1,9}$/.test(answer.opening ?? '') ? Number(answer.opening) : 0;
    for await (const entry of streamJournal(parts.database.orm, key, { after: since })) {
      if ('requestKey' in entry && entry.requestKey === requestKey) return requireRun(parts, key);
    }
    throw error;
  }
}
