import type { RunKey } from '../machines/commit.ts';
import { prepareRetry } from './checkouts.ts';
import type { Run } from './core/run.ts';
import { requestKeyOf } from './request-key.ts';
import { leaveQueue, type StartParts } from './start.ts';

/** Runs the rest of a failed or cancelled run. `actor` is the person who asks for it. */
export async function retryRun(
  parts: StartParts,
  key: RunKey,
  actor: string | undefined,
  idempotencyKey?: string | null,
): Promise<Run> {
  const plan = await prepareRetry(parts, key);
  const requestKey = requestKeyOf(idempotencyKey, 'retry');
  return leaveQueue(parts, await parts.actors.ask(key, { type: 'retry', ...plan, actor, requestKey }));
}
