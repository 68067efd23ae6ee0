import { createHash } from 'node:crypto';
import { findRunWithKey } from '../db/concurrency-keys.ts';
import { findDuplicate } from '../db/runs.ts';
import type { TemplateHead } from '../db/templates.ts';
import { concurrencyKeyOf } from '../machines/concurrency-key.ts';
import { RunchartError } from '../machines/errors.ts';
import { byteSize, type JsonObject } from '../machines/json.ts';
import { type Limits, overLimit } from '../machines/limits.ts';
import { triggerInput } from '../machines/trigger-input.ts';
import type { ActorRegistry } from './actor/registry.ts';
import { checkStart, newRun, readInput } from './core/new-run.ts';
import type { Run } from './core/run.ts';
import type { TemplateVersion } from './core/template-version.ts';
import { newRunId } from './database-clock.ts';
import { hasInputsToResolve, resolveInputs } from './input-types.ts';
import type { Lifecycle } from './lifecycle.ts';
import { isName } from './names.ts';
import type { Queues } from './node/queues.ts';
import type { RunStore } from './run.ts';
import { requireRun } from './run.ts';
import type { Settings } from './settings.ts';
import { requireNeeds } from './templates/needs.ts';

/** These are the parts of an engine that starting a run needs. */
export interface StartParts extends RunStore {
  settings: Settings;
  lifecycle: Lifecycle;
  actors: ActorRegistry;
  queues: Queues;
}

export interface StartRequest {
  input?: unknown;
  dedupKey?: string | null;
  idempotencyKey?: string | null;
  dryRun?: boolean | null;
  /** Every step executes on this node, whatever `runsOn` says. */
  local?: boolean | null;
  /** This is the name of the person who starts the run. */
  actor?: string;
}

/** This describes the trigger that starts a run. */
export interface Origin {
  /** This is `schedule`, `webhook` or an event's name. */
  eventType: string;
  depth: number;
  /** A backfill has no delivery. */
  delivery?: string;
}

/** Resolves once the run is committed, or with the run that already has one of its keys. */
export async function startRun(
  parts: StartParts,
  workspace: string,
  templateId: string,
  request: StartRequest,
  origin?: Origin,
): Promise<{ run: Run; duplicate: boolean }> {
  const { catalog, settings, database, actors } = parts;
  const given = readInput(request.input, settings.limits);
  // A trigger's data has already been checked against a limit of its own.
  if (!origin && byteSize(given) > settings.limits.requestBytes) {
    throw new RunchartError('limit', overLimit('The input', 'requestBytes', settings.limits));
  }
  const keys = {
    dedupKey: hashOf(request, 'dedupKey'),
    idempotencyKey: hashOf(request, 'idempotencyKey'),
  };

  // This gives the new run, or the id of the run that `onConflict: skip` yields to, or undefined if the commit was refused.
  const attempt = async (head: TemplateHead): Promise<Run | string | undefined> => {
    const template = await catalog.version(workspace, templateId, head.version);
    const offered = origin ? given : manualInput(template, given, settings.limits);
    let input = checkStart(settings, head, template, offered, request);
    if (hasInputsToResolve(settings.plugins, template.definition)) {
      input = await resolveInputs(settings.plugins, workspace, template.definition, input);
    }
    if (settings.builtIns.has(templateId) && !request.dryRun)
      await requireNeeds(settings, workspace, template.definition);
    const id = newRunId(parts.settings.clock);
    const { run, created } = newRun({
      workspace,
      id,
      template,
      keys,
      parentId: null,
      rootId: id,
      lineage: { depth: origin?.depth ?? 0, callers: [], delivery: origin?.delivery, startedBy: request.actor },
      createdAt: settings.clock.now(),
      input,
      dryRun: Boolean(request.dryRun),
      local: request.local,
      eventType: origin?.eventType ?? 'manual',
    });
    // A dry run holds no key, but it is refused wherever the real run would be.
    if (request.dryRun) concurrencyKeyOf(template.definition, { input, dryRun: false });
    const rival = template.definition.concurrency?.onConflict === 'skip' ? await findKeyRival(parts, run) : undefined;
    return rival ?? actors.create(run, created);
  };

  // The usual start is one statement, on the template as this node remembers it. If that start is refused, either
  // a key is taken or the remembered template is stale, and the loop reads both from the database.
  const remembered = catalog.rememberedHead(workspace, templateId);
  let run = remembered && (await attempt(remembered).catch(unlessRefusal));
  while (typeof run !== 'object') {
    const id = isName(templateId) ? await findDuplicate(database.orm, workspace, templateId, keys) : undefined;
    if (id) return { run: await requireRun(parts, { workspace, id }), duplicate: true };
    run = await attempt(await catalog.head(workspace, templateId));
    if (typeof run === 'string') return { run: await requireRun(parts, { workspace, id: run }), duplicate: true };
  }
  return { run: await leaveQueue(parts, run), duplicate: false };
}

export function findByIdempotencyKey(
  { database }: RunStore,
  workspace: string,
  templateId: string,
  idempotencyKey: string,
): Promise<string | undefined> {
  return findDuplicate(database.orm, workspace, templateId, {
    idempotencyKey: hashOf({ idempotencyKey }, 'idempotencyKey'),
  });
}

/** Gives a queued run the chance to go ahead before its caller sees it. */
export async function leaveQueue(parts: StartParts, run: Run): Promise<Run> {
  if (run.status !== 'queued') return run;
  const { workspace, template } = run.identity;
  const key = concurrencyKeyOf(template.definition, run.snapshot.context);
  if (key !== undefined) await parts.queues.settleKey({ workspace, key });
  await parts.queues.admit(workspace, template.definition.id);
  // The run is committed, so its caller must hear of it even if the database has just gone.
  return parts.actors.ask(run.identity, { type: 'catchUp' }).catch(() => run);
}

/** Gives the id of an unfinished run that has the concurrency key which this new run would need. */
export async function findKeyRival({ database }: RunStore, { identity, snapshot }: Run): Promise<string | undefined> {
  const key = concurrencyKeyOf(identity.template.definition, snapshot.context);
  return key === undefined ? undefined : findRunWithKey(database.orm, { workspace: identity.workspace, key });
}

function manualInput({ manualTrigger }: TemplateVersion, given: JsonObject, limits: Limits): JsonObject {
  const input = manualTrigger ? triggerInput(manualTrigger, given, limits) : given;
  if (input) return input;
  throw new RunchartError('invalid-input', `The manual trigger's "if" is false for this input: ${manualTrigger?.if}`);
}

function unlessRefusal(error: unknown): undefined {
  const mayBeStale = ['template-disabled', 'invalid-input', 'unknown-body', 'not-configured'];
  if (!(error instanceof RunchartError && mayBeStale.includes(error.code))) throw error;
}

/** A dry run's key is hashed differently, so that it is never taken for a duplicate of a real run. */
function hashOf(request: StartRequest, name: 'dedupKey' | 'idempotencyKey'): string | undefined {
  const key = request[name];
  if (key === undefined || key === null) return undefined;
  return createHash('sha256')
    .update(JSON.stringify([key, Boolean(request.dryRun)]))
    .digest('base64url');
}
