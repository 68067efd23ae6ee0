import type { Match } from '../../machines/lookup.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import { asJsonSchema, type Schema } from '../../machines/zod-schema.ts';

interface Writes {
  /** Merged into the run's state. It must be JSON. */
  mutatedState?: Record<string, unknown>;
}

interface Suspension extends Writes {
  /** Any JSON that `resume` needs, which it finds in `ctx.memo`. It is not part of the state. */
  memo?: unknown;
}

interface EventOptions extends Suspension {
  match?: Match;
}

interface TaskOptions extends Suspension {
  /** Starts this attempt's tasks and children that many at a time, in the order of their creation. */
  concurrency?: number;
  /** Ends the wait at the first failure. The outcome then lists only the tasks that have ended. */
  failFast?: boolean;
}

interface AnswerOptions extends Suspension {
  prompt?: string;
  /** Default: the step's `outputSchema`. */
  schema?: JsonSchema;
}

interface FailureOptions {
  /** With `false`, the step fails whatever its `retryPolicy` allows. */
  retry?: boolean;
  /** The next attempt, if there is one, waits at least this long. A longer backoff still applies. */
  retryAfterMs?: number;
}

export type StepResult =
  | ({ type: 'ok' } & Writes)
  | ({ type: 'route'; route: string } & Writes)
  | ({ type: 'terminal' } & Writes)
  | ({ type: 'suspendUntilEvent'; eventType: string } & EventOptions)
  | ({ type: 'suspendUntil'; time: Date | number | string } & Suspension)
  | ({ type: 'suspendUntilTasksComplete'; ids: readonly string[] } & TaskOptions)
  | ({ type: 'suspendUntilAnswer' } & AnswerOptions)
  | ({ type: 'failed'; message: string } & FailureOptions);

/**
 * What a body returns.
 *
 * @example
 * return StepResult.ok({ mutatedState: { greeting: 'hello' } });
 */
export const StepResult = {
  /** Completes the step. */
  ok: (options?: Writes): StepResult =>
    // With a spread, Node 20 gives every result a hidden class of its own, which slows all the code that reads one.
    Object.assign({}, options, { type: 'ok' } as const),
  /** Completes the step and chooses a route. */
  route: (route: string, options?: Writes): StepResult => ({ ...options, type: 'route', route }),
  /** Completes the step and the run. */
  terminal: (options?: Writes): StepResult => ({ ...options, type: 'terminal' }),
  /** Waits for an event, whose data is the step's output. */
  suspendUntilEvent: (eventType: string, options?: EventOptions): StepResult => ({
    ...options,
    type: 'suspendUntilEvent',
    eventType,
  }),
  /** Waits until a time: a date, milliseconds since 1970, or ISO text. */
  suspendUntil: (time: Date | number | string, options?: Suspension): StepResult => ({
    ...options,
    type: 'suspendUntil',
    time,
  }),
  /**
   * Waits until these tasks, child runs or names have all ended. The output is one task's, or a list of them.
   * With no ids, the tasks that were created are stored and `resume` is called at once.
   */
  suspendUntilTasksComplete: (ids: readonly string[], options?: TaskOptions): StepResult => ({
    ...options,
    type: 'suspendUntilTasksComplete',
    ids,
  }),
  /** Waits until someone submits the step's output. Nothing else ends this wait. */
  suspendUntilAnswer: (options?: Omit<AnswerOptions, 'schema'> & { schema?: Schema }): StepResult => {
    const { schema, ...rest } = options ?? {};
    return { ...rest, ...(schema !== undefined && { schema: asJsonSchema(schema) }), type: 'suspendUntilAnswer' };
  },
  /** Fails the attempt; with `retry: false`, the step. */
  failed: (message: string, options?: FailureOptions): StepResult => ({ ...options, type: 'failed', message }),
};
