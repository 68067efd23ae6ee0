import { BuiltInBodyKeys } from '../../bodies/keys.ts';
import { RunchartError } from '../../machines/errors.ts';
import { type Json, own } from '../../machines/json.ts';
import type { Node } from '../../runtime/node/node.ts';
import { asRefusal } from '../../runtime/refusals.ts';
import { parseArgument } from '../library/parse-argument.ts';
import { checkoutMethods } from './answers/checkout.ts';
import type { Method, WorkerCall } from './answers/method.ts';
import { taskMethods } from './answers/tasks.ts';
import { threadMethods } from './answers/threads.ts';
import type { toolMethods } from './answers/tools.ts';

/** All that a worker can ask, by name. */
export type WorkerMethods = typeof checkoutMethods & typeof taskMethods & typeof threadMethods & typeof toolMethods;

const { checkout, promptAgent, teamDispatch, forEach, humanGate, ask } = BuiltInBodyKeys;
const agentBodyKeys: readonly string[] = [promptAgent, teamDispatch, forEach, humanGate, ask];

/**
 * Answers what a body on a worker asks of the server. The caller must have checked that the worker holds a call of this
 * step. The worker reaches only what the step needs.
 */
export async function answerWorker(node: Node, call: WorkerCall, method: string, args: unknown): Promise<Json> {
  const found = own(await methodsOf(call.bodyKey), method);
  if (!found) {
    const asked = JSON.stringify(method.slice(0, 200));
    throw new RunchartError('forbidden', `A worker cannot ask ${asked} for a step with the body ${call.bodyKey}`);
  }
  try {
    return ((await found.answer(parseArgument(found.args, args, `arguments of ${method}`), call, node)) ??
      null) as Json;
  } catch (error) {
    throw asRefusal(error);
  }
}

async function methodsOf(bodyKey: string): Promise<Record<string, Method>> {
  if (bodyKey === checkout) return checkoutMethods;
  if (!agentBodyKeys.includes(bodyKey)) return {};
  // The tools bring the MCP library, which a server without agents need not load.
  return { ...taskMethods, ...threadMethods, ...(await import('./answers/tools.ts')).toolMethods };
}
