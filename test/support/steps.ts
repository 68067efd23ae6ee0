import { defineBody, StepResult } from 'runchart';
import type { Body, BodyFunction } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';

/** Anything that a step in the short form may have. */
export interface StepFields {
  extras?: Record<string, unknown>;
  [field: string]: unknown;
}

type Script = Pick<Body, 'run' | 'resume'>;

// A template is JSON, so a step carries its script's place in this list.
const scripts: Script[] = [];
const scriptOf = (ctx: BodyContext) => scripts[ctx.config.extras.script as number];
const run: BodyFunction = (ctx) => scriptOf(ctx).run(ctx);

/** The bodies behind the steps that this file makes. */
export const scriptedBodies: Record<string, Body> = {
  'test.script': defineBody({ run }),
  'test.resumable': defineBody({ run, resume: (ctx, outcome) => scriptOf(ctx).resume?.(ctx, outcome) as StepResult }),
  /** Give a step this `bodyKey` for its script to execute in a dry run too. */
  'test.dryScript': defineBody({ run, supportsDryRun: true }),
};

/**
 * A step whose body is this function, or this `{ run, resume }`.
 *
 * @example
 * step('greet', (ctx) => StepResult.ok({ mutatedState: { hello: ctx.input.name } }), { after: 'login' })
 */
export function step(id: string, script: BodyFunction | Script, fields: StepFields = {}) {
  const entry = typeof script === 'function' ? { run: script } : script;
  const bodyKey = entry.resume ? 'test.resumable' : 'test.script';
  return { id, bodyKey, ...fields, extras: { ...fields.extras, script: scripts.push(entry) - 1 } };
}

/** Completes and writes nothing. */
export function pass(id: string, fields?: StepFields) {
  return step(id, () => StepResult.ok(), fields);
}

/** Writes a value under its `outputKey`, which is its id unless the fields name another. */
export function set(id: string, value: unknown, fields?: StepFields) {
  const write: BodyFunction = ({ config }) => StepResult.ok({ mutatedState: { [config.outputKey as string]: value } });
  return step(id, write, { outputKey: id, ...fields });
}

/** A router that chooses this route. */
export function router(id: string, route: string, fields?: StepFields) {
  return step(id, () => StepResult.route(route), { kind: 'router', ...fields });
}

/** Fails every attempt with "<id> broke". */
export function fail(id: string, fields?: StepFields) {
  return step(id, () => StepResult.failed(`${id} broke`), fields);
}

/** Waits for the event that has its id as the type, and writes the data under its id. */
export function waitFor(id: string, fields?: StepFields) {
  return step(id, () => StepResult.suspendUntilEvent(id), { outputKey: id, ...fields });
}

/** Waits for a submitted answer, and writes it under its id. */
export function ask(id: string, fields?: StepFields) {
  return step(id, () => StepResult.suspendUntilAnswer(), { outputKey: id, ...fields });
}

/** Executes until it is stopped. */
export function hang(id: string, fields?: StepFields) {
  return step(id, untilAborted, fields);
}

export function terminal(id: string, fields?: StepFields) {
  return { id, kind: 'terminal', ...fields };
}

/** A body that ends only when its signal aborts. */
export function untilAborted({ signal }: BodyContext): Promise<never> {
  return new Promise((_, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason));
  });
}
