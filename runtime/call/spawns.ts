import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '../../db/database.ts';
import type { TemplateHead } from '../../db/templates.ts';
import type { Spawn } from '../../machines/chart/wait.ts';
import { isObject, type JsonObject } from '../../machines/json.ts';
import { schemaProblem } from '../../machines/json-schema.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import { readOutput } from '../answers.ts';
import type { ChildOptions, TaskRequest } from '../contract/body-context.ts';
import { hasInputsToResolve, resolveInputs } from '../input-types.ts';
import { checkName } from '../names.ts';
import { checkStart, readInput } from '../new-run.ts';
import type { TemplateVersion } from '../templates/template-version.ts';
import type { Call } from './call.ts';
import { sampleInputs } from './dry-run.ts';

/** A task or child as a body asked for it. A child's template has yet to be looked up. */
export type SpawnRequest =
  | Extract<Spawn, { kind: 'task' }>
  | { kind: 'child'; id: string; templateId: string; input: JsonObject; dropAnswers: boolean };

export function taskRequest(id: string, given: TaskRequest | undefined, limits: Limits): SpawnRequest {
  const request = readOutput(given ?? {}, 'task', limits);
  if (!isObject(request)) throw new Error('createTask takes an object, such as { prompt, schema }');
  checkSchema(request.schema as JsonSchema | undefined);
  if (request.assignee !== undefined) checkName(request.assignee, "A task's assignee");
  return { kind: 'task', id, request };
}

export function checkSchema(schema: JsonSchema | undefined): void {
  const problem = schema === undefined ? undefined : schemaProblem(schema);
  if (problem) throw new Error(`The schema for the answer is not a valid JSON Schema: ${problem}`);
}

export function childRequest(
  id: string,
  templateId: string,
  options: ChildOptions | undefined,
  limits: Limits,
): SpawnRequest {
  return {
    kind: 'child',
    id,
    templateId: checkName(templateId, "A child's template id"),
    input: readInput(options?.input, limits),
    dropAnswers: options?.dropAnswers ?? false,
  };
}

/** Ties each child to its template's current version, or throws why it cannot start. */
export async function prepareSpawns(call: Call): Promise<Spawn[]> {
  const { settings } = call.node;
  const templates = new Map<string, Callee>();
  const spawns: Spawn[] = [];
  for (const request of call.spawns) {
    if (request.kind === 'task') {
      spawns.push(request);
      continue;
    }
    const { id, templateId, dropAnswers } = request;
    const callee = templates.get(templateId) ?? (await findCallee(call, templateId));
    templates.set(templateId, callee);
    const { head, template } = callee;
    const given = Object.entries(request.input).filter(([key]) => !dropAnswers || !template.standsForAnswer(key));
    const passed = Object.fromEntries(given);
    const samples = call.run.snapshot.context.dryRun ? sampleInputs(template.definition, passed) : {};
    let input = checkStart(settings, head, template, { ...passed, ...samples });
    if (hasInputsToResolve(settings.plugins, template.definition)) input = await resolveFor(call, template, input);
    spawns.push({ kind: 'child', id, templateId, templateVersion: head.version, input });
  }
  if (Buffer.byteLength(JSON.stringify(spawns)) > settings.limits.stateBytes) {
    throw new Error(overLimit('What this step gives to its tasks and children', 'stateBytes', settings.limits));
  }
  return spawns;
}

async function resolveFor(call: Call, { definition }: TemplateVersion, input: JsonObject): Promise<JsonObject> {
  const { identity, snapshot } = call.run;
  try {
    return await despiteOutage(call, () =>
      resolveInputs(call.node.settings.plugins, identity.workspace, definition, input),
    );
  } catch (error) {
    // In a dry run the name may be a sample.
    if (snapshot.context.dryRun) return input;
    throw error;
  }
}

interface Callee {
  head: TemplateHead;
  template: TemplateVersion;
}

async function findCallee(call: Call, templateId: string): Promise<Callee> {
  const { catalog, settings } = call.node;
  const { workspace, lineage, template } = call.run.identity;
  const callers = [template.definition.id, ...lineage.callers];
  if (callers.includes(templateId)) {
    const chain = [...callers.toReversed(), templateId].join(' > ');
    throw new Error(`Calling "${templateId}" would make it its own ancestor, in a cycle: ${chain}`);
  }
  if (lineage.depth >= settings.limits.callDepth)
    throw new Error(overLimit('The call depth', 'callDepth', settings.limits));
  return despiteOutage(call, async () => {
    const head = await catalog.head(workspace, templateId);
    return { head, template: await catalog.version(workspace, templateId, head.version) };
  });
}

/** An outage is not the step's fault, and must not cost it an attempt. */
async function despiteOutage<Result>(call: Call, read: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await read();
    } catch (error) {
      if (!isOutage(error)) throw error;
      await sleep(200, undefined, { signal: call.signal });
    }
  }
}
