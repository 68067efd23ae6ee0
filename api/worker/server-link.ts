import type { RunEnd } from '../../bodies/spaces/checkout/host.ts';
import type { Json } from '../../machines/json.ts';

/** A worker's bodies reach the server through this. `answerWorker` answers them there. */
export interface ServerLink {
  readonly workspace: string;
  /**
   * Asks the server on behalf of a call of this step that this worker is executing. It retries while the server is
   * away, throws the server's `RunchartError`, and throws `conflict` once the call is no longer this worker's.
   */
  ask(call: { runId: string; stepId: string }, method: string, args: Json): Promise<Json>;
  /** Needs no call. Gives undefined if there is no such run. */
  endOfRun(runId: string): Promise<RunEnd | undefined>;
}
