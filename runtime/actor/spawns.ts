import type { TemplateHead } from '../../db/templates.ts';
import type { Spawn } from '../../machines/chart/wait.ts';
import { concurrencyKeyOf } from '../../machines/concurrency-key.ts';
import type { JsonObject } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import type { SpawnRequest } from '../call/request.ts';
import { sampleInputs } from '../core/dry-run.ts';
import { checkStart } from '../core/new-run.ts';
import type { Run } from '../core/run.ts';
import type { TemplateVersion } from '../core/template-version.ts';
import { hasInputsToResolve, resolveInputs } from '../input-types.ts';
import type { Settings } from '../settings.ts';
import type { Catalog } from '../templates/catalog.ts';
import { retryDuringOutage } from './outage-retry.ts';

/** The call that asked for tasks and child runs, and where the children's templates are read from. */
export interface Spawner {
  run: Run;
  settings: Settings;
  catalog: Catalog;
  signal: AbortSignal;
}

/** Ties each child run to its template's current version, or throws the reason why it cannot start. */
export async function prepareSpawns(call: Spawner, requests: readonly SpawnRequest[]): Promise<Spawn[]> {
  const { settings } = call;
  const templates = new Map<string, Callee>();
  const spawns: Spawn[] = [];
  for (const request of requests) {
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
    let input = checkStart(settings, head, template, { ...passed, ...samples }, call.run.snapshot.context);
    if (hasInputsToResolve(settings.plugins, template.definition)) input = await resolveFor(call, template, input);
    // A key that cannot be rendered must fail this step now, and not the commit that stores the child.
    concurrencyKeyOf(template.definition, { input, dryRun: call.run.snapshot.context.dryRun });
    spawns.push({ kind: 'child', id, templateId, templateVersion: head.version, input });
  }
  if (Buffer.byteLength(JSON.stringify(spawns)) > settings.limits.stateBytes) {
    throw new Error(overLimit('What this step gives to its tasks and children', 'stateBytes', settings.limits));
  }
  return spawns;
}

async function resolveFor(call: Spawner, { definition }: TemplateVersion, input: JsonObject): Promise<JsonObject> {
  const { identity, snapshot } = call.run;
  try {
    return await retryDuringOutage(call.signal, () =>
      resolveInputs(call.settings.plugins, identity.workspace, definition, input),
    );
  } catch (error) {
    // In a dry run, the name that cannot be resolved may only be a sample.
    if (snapshot.context.dryRun) return input;
    throw error;
  }
}

interface Callee {
  head: TemplateHead;
  template: TemplateVersion;
}

async function findCallee(call: Spawner, templateId: string): Promise<Callee> {
  const { catalog, settings } = call;
  const { workspace, lineage, template } = call.run.identity;
  const callers = [template.definition.id, ...lineage.callers];
  if (callers.includes(templateId)) {
    const chain = [...callers.toReversed(), templateId].join(' > ');
    throw new Error(`Calling "${templateId}" would make it its own ancestor, in a cycle: ${chain}`);
  }
  if (lineage.depth >= settings.limits.callDepth)
    throw new Error(overLimit('The call depth', 'callDepth', settings.limits));
  return retryDuringOutage(call.signal, async () => {
    const head = await catalog.head(workspace, templateId);
    return { head, template: await catalog.version(workspace, templateId, head.version) };
  });
}
