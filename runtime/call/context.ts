import { mkdirSync } from 'node:fs';
import { resolve as resolvePath } from 'node:path';
import { v7 as timeOrderedId } from 'uuid';
import { recordOf } from '../../machines/chart/context.ts';
import { asText, type Json, type JsonObject, thaw } from '../../machines/json.ts';
import { fillPlaceholders, literalPlaceholderWarnings, type Placeholder } from '../../machines/placeholders.ts';
import type { BodyContext, RenderOptions } from '../contract/body-context.ts';
import { publishEvent } from '../events/publish.ts';
import { runFolder } from '../run.ts';
import type { Call } from './call.ts';
import { childRequest, taskRequest } from './spawns.ts';
import { readKey, readSecret, resolvePlaceholder } from './values.ts';

/** What a body sees of one call. */
export function createContext(call: Call): BodyContext {
  const { node, run, step, output } = call;
  const { config } = call.bound;
  const { settings } = node;
  const { workspace, id: runId, template, lineage } = run.identity;
  const { context } = run.snapshot;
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
    const folder = runFolder(settings.home, runId);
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
    dryRun: context.dryRun,
    get signal(): AbortSignal {
      return call.signal;
    },
    idempotencyKey: `${runId}.${step.index}`,
    template: template.definition,
    limits: settings.limits,
    home: settings.home,

    now: () => settings.clock.now(),
    runDir,
    workDir: () => {
      // The output of a skipped step renders empty, which as a path would be the folder that the engine started in.
      const cwd = render(String(config.extras.cwd ?? template.definition.cwd ?? ''));
      return cwd === '' ? runDir() : resolvePath(settings.startedIn, cwd);
    },
    secret: (name) => readSecret(template.definition, name),
    mask: (text) => output.hide(text),
    read: (key) => readKey(call, key),
    render,
    resolve,
    log: (text, stream) => output.log(text, stream),
    progress: (value) => output.progress(value),
    addCost: (cost) => output.addCost(cost),
    warn: (text) => output.warn(text),
    publish: (event) => {
      const live = call.isExecuting && !context.dryRun;
      const published = live
        ? publishEvent(node, workspace, event, lineage.depth + 1).then(() => {})
        : Promise.resolve();
      // A body that does not await it must not take the process down.
      published.catch(node.warn);
      return published;
    },
    createTask: (request) => {
      const id = timeOrderedId();
      call.spawns.push(taskRequest(id, request, settings.limits));
      return id;
    },
    startChild: (templateId, options) => {
      const id = timeOrderedId();
      call.spawns.push(childRequest(id, templateId, options, settings.limits));
      return id;
    },
  };
}
