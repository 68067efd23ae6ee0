// Checks what a body returned, and turns it into what the journal stores. Whatever is thrown here fails the attempt.

import { TaskList } from '../../machines/chart/task-list.ts';
import type { Wait } from '../../machines/chart/wait.ts';
import { messageOf } from '../../machines/errors.ts';
import { isObject } from '../../machines/json.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import type { StepResult } from '../contract/step-result.ts';
import type { AttemptResult, FailedAttempt } from '../core/attempt-result.ts';
import { checkWrites, failure } from '../core/attempt-result.ts';
import { checkName } from '../names.ts';
import { readOutput } from '../outside-values.ts';
import type { Execution } from './request.ts';
import { checkSchema } from './spawns.ts';

/** The last millisecond of the year 9999. */
const latestTime = 253402300799999;

export function resultOfBody(call: Execution, result: StepResult | undefined): AttemptResult {
  const { bound } = call;
  const { limits } = call.host;
  const step = bound.step.id;
  switch (result?.type) {
    case 'failed': {
      const failed = maskedFailure(call, result.message ?? 'It failed', result.retry !== false);
      const { retryAfterMs } = result;
      if (retryAfterMs === undefined) return failed;
      if (!Number.isFinite(retryAfterMs)) throw new Error(`retryAfterMs must be a finite number. ${failed.error}`);
      return { ...failed, retryAfterMs: Math.ceil(retryAfterMs) };
    }
    case 'ok':
    case 'terminal':
    case 'route': {
      const route = result.type === 'route' ? routeOf(result.route) : undefined;
      const writes = checkWrites(bound, result.mutatedState, limits);
      return { type: 'completed', completion: { step, writes, route }, endsRun: result.type === 'terminal' };
    }
    case 'suspendUntil':
    case 'suspendUntilEvent':
    case 'suspendUntilAnswer':
    case 'suspendUntilTasksComplete': {
      const memo = result.memo === undefined ? undefined : readOutput(result.memo, 'memo', limits);
      return {
        type: 'step.suspended',
        step,
        wait: waitOf(call, result),
        writes: checkWrites(bound, result.mutatedState, limits),
        memo,
      };
    }
    default:
      throw new Error(
        `The body returned ${result === null ? 'null' : typeof result}, not a StepResult such as StepResult.ok()`,
      );
  }
}

/** Secrets are masked before a long message is cut, because the cut could leave half of one. */
export function maskedFailure({ host, bound }: Execution, reason: unknown, retry = true): FailedAttempt {
  return failure(bound.step.id, host.output.mask(messageOf(reason)), retry);
}

function routeOf(route: unknown): string {
  if (typeof route === 'string' || typeof route === 'boolean' || typeof route === 'number') return String(route);
  throw new Error(`A route must be text, and the body chose ${route === null ? 'null' : typeof route}`);
}

function waitOf(call: Execution, result: Extract<StepResult, { type: `suspend${string}` }>): Wait {
  const { limits, now, suspendedStepTimeoutMs } = call.host;
  const { ask, extras, outputSchema } = call.bound.config;
  const guardMs = extras.suspendTimeoutMs ?? suspendedStepTimeoutMs;
  // An `ask` waits without limit, unless it sets one.
  const isUnlimited = extras.awaitApproval || (ask !== undefined && extras.suspendTimeoutMs === undefined);
  const deadline = isUnlimited ? undefined : Math.min(now() + guardMs, latestTime);

  switch (result.type) {
    case 'suspendUntil': {
      const time = new Date(result.time ?? Number.NaN).getTime();
      if (!(time <= latestTime))
        throw new Error(`suspendUntil needs a time before the year 10000, and got ${messageOf(result.time)}`);
      return { kind: 'time', deadline: time };
    }
    case 'suspendUntilEvent': {
      const match = result.match ? readOutput(result.match, 'match', limits) : undefined;
      if (match !== undefined && !isObject(match))
        throw new Error('match must map keys to the values that they must have');
      return { kind: 'event', eventType: checkName(result.eventType, "An event's type"), match, deadline };
    }
    case 'suspendUntilAnswer': {
      const schema =
        result.schema === undefined ? outputSchema : (readOutput(result.schema, 'schema', limits) as JsonSchema);
      checkSchema(schema);
      const prompt =
        result.prompt === undefined ? undefined : (readOutput(String(result.prompt), 'prompt', limits) as string);
      return { kind: 'answer', prompt, schema, deadline };
    }
    case 'suspendUntilTasksComplete': {
      const { concurrency, failFast } = result;
      if (!Array.isArray(result.ids)) throw new Error('suspendUntilTasksComplete needs a list of ids');
      if (concurrency !== undefined && !(Number.isInteger(concurrency) && concurrency >= 1)) {
        throw new Error(`concurrency must be a whole number from 1 up, and is ${concurrency}`);
      }
      const ids = result.ids.map((id) => checkName(id, "A task's id"));
      const earlier = TaskList.of(call.request.record.tasks)
        .toJSON()
        .flatMap(({ spawn }) => spawn ?? []);
      const children = new Set([...earlier, ...call.spawns].filter(({ kind }) => kind === 'child').map(({ id }) => id));
      // A wait for child runs alone has no deadline, because each child's own waits have theirs.
      const guarded = ids.some((id) => !children.has(id));
      return {
        kind: 'tasks',
        ids,
        concurrency,
        failFast: failFast ? true : undefined,
        deadline: guarded ? deadline : undefined,
      };
    }
  }
}
