import { mkdirSync } from 'node:fs';
import { resolve as resolvePath } from 'node:path';
import { v7 as timeOrderedId } from 'uuid';
import { recordOf } from '../../machines/chart/context.ts';
import { asText, type Json, type JsonObject, thaw } from '../../machines/json.ts';
import { fillPlaceholders, literalPlaceholderWarnings, type Placeholder } from '../../machines/placeholders.ts';
import type { BodyContext, RenderOptions } from '../contract/body-context.ts';
import { runFolder } from '../folders.ts';
import type { Execution } from './request.ts';
import { childRequest, taskRequest } from './spawns.ts';
import { readKey, readSecret, resolvePlaceholder } from './values.ts';

/** Builds what a body sees of one call. */
export function createContext(call: Execution): BodyContext {
  const { request, host, context } = call;
  const { workspace, runId, template, step, dryRun } = request;
  const { output, limits, home } = host;
  const { config } = call.bound;
  const record = recordOf(context, step);

  const resolve = (placeholder: Placeholder, options: RenderOptions = {}): Json | undefined =>
    resolvePlaceholder(call, placeholder, options);
  const render = (text: string, options: RenderOptions = {}): string => {
    if (!config.extras.allow?.includes('literal-placeholder')) {
      for (const warning of literalPlaceholderWarnings(text, (key) => readKey(call, key) !== undefined))
        output.warn(warning);
    }
    const encode = options.encode ?? String;
    return fillPlaceholders(text, (placeholder) => encode(asText(resolve(placeholder, options))));
  };
  const runDir = (): string => {
    const folder = runFolder(home, runId);
    mkdirSync(folder, { recursive: true });
    return folder;
  };

  return {
    runId,
    stepId: step.id,
    workspaceId: workspace,
    attempt: record.attempts ?? 1,
    config,
    get state(): JsonObject {
      return context.state.toJSON();
    },
    input: context.input,
    memo: record.memo === undefined ? undefined : thaw(record.memo),
    dryRun,
    get signal(): AbortSignal {
      return host.signal();
    },
    idempotencyKey: `${runId}.${step.index}`,
    template,
    limits,
    home,

    now: () => host.now(),
    runDir,
    workDir: () => {
      // The output of a skipped step renders empty, which as a path would be the folder that the engine started in.
      const cwd = render(String(config.extras.cwd ?? template.cwd ?? ''));
      return cwd === '' ? runDir() : resolvePath(host.startedIn, cwd);
    },
    secret: (name) => readSecret(template, name),
    mask: (text) => output.hide(text),
    read: (key) => readKey(call, key),
    render,
    resolve,
    log: (text, stream) => output.log(text, stream),
    progress: (value) => output.progress(value),
    addCost: (cost) => output.addCost(cost),
    warn: (text) => output.warn(text),
    publish: (event) => (dryRun ? Promise.resolve() : host.publish(event)),
    createTask: (request) => {
      const id = timeOrderedId();
      call.spawns.push(taskRequest(id, request, limits));
      return id;
    },
    startChild: (templateId, options) => {
      const id = timeOrderedId();
      call.spawns.push(childRequest(id, templateId, options, limits));
      return id;
    },
  };
}
