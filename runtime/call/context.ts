import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathOf } from '../../machines/chart/frame.ts';
import { InsertionMeter } from '../../machines/insertion-meter.ts';
import { asText, type Json, type JsonObject, thaw } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { fillPlaceholders, literalPlaceholderWarnings, type Placeholder } from '../../machines/placeholders.ts';
import type { BodyContext, RenderOptions } from '../contract/body-context.ts';
import { readKey, valueOfPlaceholder } from '../core/values.ts';
import { runFolder } from '../folders.ts';
import { timeOrderedId } from '../time-ordered-id.ts';
import type { Execution, SpawnRequest } from './request.ts';
import { childRequest, taskRequest } from './spawns.ts';
import { workFolderOf } from './work-folder.ts';

/** The key is the same for every attempt of a step, and differs for each item and round. */
export function idempotencyKeyOf(runId: string, step: { number: number }, frame: string): string {
  return [runId, step.number, ...pathOf(frame)].join('.');
}

const callKey = Symbol('call');
type WithCall = { [callKey]: Execution };

// Most bodies read neither `state` nor `signal`, so both are made on first use. They are own properties, so that a copy
// of the context has them too. Getters written in the object would be new functions for each call, and V8 would then
// keep all of that call's data until its next full collection.
const lazyState: PropertyDescriptor & ThisType<WithCall> = {
  enumerable: true,
  configurable: true,
  get(): JsonObject {
    return this[callKey].visible.state.toJSON();
  },
};
const lazySignal: PropertyDescriptor & ThisType<WithCall> = {
  enumerable: true,
  configurable: true,
  get(): AbortSignal {
    return this[callKey].host.signal();
  },
};

/** Builds what a body sees of one call. */
export function createContext(call: Execution): BodyContext {
  const { request, host, visible } = call;
  const { runId, template, step, record, frame, dryRun } = request;
  const { output, limits, home } = host;
  const { config } = call.bound;

  const inserted = new InsertionMeter(limits);
  const read = (key: string): Json | undefined => readKey(visible, step.id, key);
  const engineSecret = (name: string): string | undefined => {
    const value = host.secret(name);
    // The value may have been rotated since the log began to mask it.
    if (value) output.hide(value);
    return value;
  };
  const secret = (name: string): string => {
    const isListed = template.secrets.includes(name) || config.secrets?.includes(name);
    if (!isListed) throw new Error(`The secret ${name} is not listed under the template's "secrets"`);
    const value = engineSecret(name);
    if (value === undefined)
      throw new Error(`The secret ${name} is not set in the engine's environment, nor among its secrets`);
    return value;
  };
  const resolve = (placeholder: Placeholder, options: RenderOptions = {}): Json | undefined => {
    if (placeholder.source === 'secret' && options.secrets) return secret(placeholder.key);
    const lenient = options.lenient || dryRun || config.extras.allowUnresolvedPlaceholders;
    return inserted.add(valueOfPlaceholder(visible, step.id, placeholder, { values: options.values, lenient }));
  };
  const render = (text: string, options: RenderOptions = {}): string => {
    if (!config.extras.allow?.includes('literal-placeholder')) {
      for (const warning of literalPlaceholderWarnings(text, (key) => read(key) !== undefined)) output.warn(warning);
    }
    const encode = options.encode ?? String;
    return fillPlaceholders(text, (placeholder) => encode(asText(resolve(placeholder, options))));
  };
  const runDir = (): string => {
    const folder = join(runFolder(home, runId), request.folder ?? '');
    mkdirSync(folder, { recursive: true });
    return folder;
  };
  // Each request is a copy, so they are measured as they come, before thousands of them can fill the heap.
  let spawnBytes = 0;
  const spawn = (asked: SpawnRequest): string => {
    spawnBytes += Buffer.byteLength(JSON.stringify(asked));
    if (spawnBytes > limits.stateBytes)
      throw new Error(overLimit('What this step gives to its tasks and children', 'stateBytes', limits));
    call.spawns.push(asked);
    return asked.id;
  };

  const context: Omit<BodyContext, 'state' | 'signal'> = {
    runId,
    stepId: step.id,
    workspaceId: visible.workspace,
    attempt: record.attempts ?? 1,
    config,
    input: visible.input,
    memo: record.memo === undefined ? undefined : thaw(record.memo),
    dryRun,
    idempotencyKey: idempotencyKeyOf(runId, step, frame),
    template,
    limits,
    home,

    now: () => host.now(),
    runDir,
    workDir: () => workFolderOf(call, { render, runDir }),
    secret,
    engineSecret,
    secretsDir: host.secretsDir,
    mask: (text) => output.hide(text),
    read,
    render,
    resolve,
    log: (text, stream) => output.log(text, stream),
    progress: (value) => output.progress(value),
    addCost: (cost) => output.addCost(cost),
    warn: (text) => output.warn(text),
    publish: (event) => (dryRun ? Promise.resolve() : host.publish(event)),
    createTask: (request) => spawn(taskRequest(timeOrderedId(), request, limits)),
    startChild: (templateId, options) => spawn(childRequest(timeOrderedId(), templateId, options, limits)),
  };
  Object.defineProperty(context, callKey, { value: call });
  Object.defineProperty(context, 'state', lazyState);
  return Object.defineProperty(context, 'signal', lazySignal) as BodyContext;
}
