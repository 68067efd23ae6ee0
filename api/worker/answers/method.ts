import type { z } from 'zod';
import type { Node } from '../../../runtime/node/node.ts';

/** Describes the step of which the asking worker holds a call. */
export interface WorkerCall {
  workspace: string;
  runId: string;
  stepId: string;
  bodyKey: string;
  continues?: string;
}

/** Something that a worker may ask. A worker asks again when a reply is lost, so every method must bear repeating. */
export interface Method<Args = unknown, Result = unknown> {
  args: z.ZodType<Args>;
  answer(args: Args, call: WorkerCall, node: Node): Promise<Result>;
}

/** Infers the type of the arguments from their schema. */
export function method<Args, Result>(
  args: z.ZodType<Args>,
  answer: Method<Args, Result>['answer'],
): Method<Args, Result> {
  return { args, answer };
}
