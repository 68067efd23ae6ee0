import type { Json } from '../../machines/json.ts';
import type { WorkerMethods } from './answer-worker.ts';
import type { ServerLink } from './server-link.ts';

/** This is `ServerLink.ask`, with the types of the arguments and the result that each method has on the server. */
export type Ask = <Name extends keyof WorkerMethods>(
  step: { runId: string; stepId: string },
  method: Name,
  args: Parameters<WorkerMethods[Name]['answer']>[0],
) => ReturnType<WorkerMethods[Name]['answer']>;

export function typedAsk(server: ServerLink): Ask {
  const ask: ServerLink['ask'] = ({ runId, stepId }, method, args: Json) => server.ask({ runId, stepId }, method, args);
  return ask as Ask;
}
