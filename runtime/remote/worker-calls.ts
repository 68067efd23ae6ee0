// The node's side of a call that a worker executes. Any node can serve it, because the run's journal holds the claim.

import { createHash } from 'node:crypto';
import type { z } from 'zod';
import { findTask } from '../../db/tasks.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { claimOf, pinnedFrameOf, pinOf } from '../../machines/chart/pins.ts';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import { own } from '../../machines/json.ts';
import type { ActorRegistry } from '../actor/registry.ts';
import { prepareSpawns } from '../actor/spawns.ts';
import { callRequestOf, type SpawnRequest } from '../call/request.ts';
import { checkSchema, childRequest, taskRequest } from '../call/spawns.ts';
import { checkoutName } from '../contract/checkout-files.ts';
import { failure } from '../core/attempt-result.ts';
import type { CallAddress, CallEnd } from '../core/messages.ts';
import type { Run } from '../core/run.ts';
import { callIsGone, findRemoteCall, requireClaimed } from '../core/worker-commands.ts';
import { checkName } from '../names.ts';
import { readOutput } from '../outside-values.ts';
import { type RunStore, requireRun } from '../run.ts';
import type { Settings } from '../settings.ts';
import type { ClaimedCall, claimSchema, reportSchema, Ticket } from './protocol.ts';

interface Parts extends RunStore {
  settings: Settings;
  actors: ActorRegistry;
}

/** A worker's token reaches these queues of this workspace. The admin's reaches every queue. */
export interface WorkerAccess {
  workspace: string;
  queues: readonly string[] | undefined;
}

export interface HeldCall {
  run: Run;
  instance: StepInstance;
}

/** Anyone who may read a run can read its journal, so that holds only the hash of a claim's secret. */
function keyOf({ secret }: Ticket): string {
  return createHash('sha256').update(secret).digest('base64url');
}

function addressOf({ frame, step, call }: Ticket): CallAddress {
  return { frame, step, call };
}

/** Resolves once the claim is committed, with all that the worker needs to execute the call. */
export async function claimCall(
  { actors, settings }: Parts,
  { workspace, queues }: WorkerAccess,
  { ticket, worker }: z.infer<typeof claimSchema>,
): Promise<ClaimedCall> {
  const [address, key] = [addressOf(ticket), keyOf(ticket)];
  const run = await actors.ask({ workspace, id: ticket.runId }, { type: 'claim', address, worker, key, queues });
  const instance = requireClaimed(run, address, key);
  const { template } = run.identity;
  const { scopes } = template.chart;
  const pin = pinOf(scopes, run.snapshot, instance);
  // Each execution of a block or a step has a folder of its own, so none depends on sharing a worker by chance.
  const pinned = pinnedFrameOf(scopes, instance.frame, instance.step);
  const owner = pinned === undefined ? instance.step.id : (scopes.parentOf(pinned)?.step.id ?? 'run');
  const folder = `${owner.replace(/\W/g, '_').slice(0, 40)}.${pin?.since}`;
  const request = { ...callRequestOf(run, instance, settings.publicUrl), folder };
  const { commits = {} } = run.snapshot.context;
  return {
    request,
    commit:
      request.checkout?.type === 'own' ? (own(commits, checkoutName(request.checkout.key)) ?? undefined) : undefined,
    secrets: template.secrets,
    expectsFolder: pin?.hasFolder === true,
    limits: settings.limits,
    suspendedStepTimeoutMs: settings.suspendedStepTimeoutMs,
    now: settings.clock.now(),
  };
}

/** Returns the call that a ticket is for, or throws `conflict` if it is no longer that worker's. */
export async function requireHeldCall(parts: Parts, access: WorkerAccess, ticket: Ticket): Promise<HeldCall> {
  const key = { workspace: access.workspace, id: ticket.runId };
  const run = parts.actors.current(key) ?? (await requireRun(parts, key));
  const instance = findRemoteCall(run, addressOf(ticket));
  const isReached = access.queues?.includes(instance?.step.placement?.queue ?? '') ?? true;
  if (!instance || !isReached || claimOf(instance.record)?.key !== keyOf(ticket)) throw callIsGone();
  return { run, instance };
}

/** Resolves once the batch is committed. */
export async function reportOnCall(
  parts: Parts,
  access: WorkerAccess,
  report: z.infer<typeof reportSchema>,
): Promise<void> {
  const { ticket, batch, output } = report;
  const call = await requireHeldCall(parts, access, ticket);
  const end = await checkedEnd(parts, call, report.end as CallEnd | undefined, report.spawns);
  const command = { type: 'report', address: addressOf(ticket), key: keyOf(ticket), batch, output, end } as const;
  await parts.actors.ask(call.run.identity, command);
}

/** Says whether a call is of a user's own body. Only those end a run early, start other runs or publish events. */
export function isUsersOwn({ settings }: Pick<Parts, 'settings'>, { run, instance }: HeldCall): boolean {
  const { bodyKey = '' } = run.identity.template.sourceOf(instance.step);
  const builtIn = settings.plugins.bodies.get(bodyKey);
  return !instance.record.inspecting && (builtIn === undefined || builtIn !== settings.bodies.get(bodyKey));
}

/** A result that asks for more than its body could have fails the attempt. */
async function checkedEnd(
  parts: Parts,
  call: HeldCall,
  end: CallEnd | undefined,
  given: readonly SpawnRequest[],
): Promise<CallEnd | undefined> {
  const { settings, catalog, database } = parts;
  const { run, instance } = call;
  const { body } = run.identity.template.bind(instance.step);
  const fail = (reason: unknown): CallEnd => failure(instance.step.id, messageOf(reason));
  const isOwn = isUsersOwn(parts, call);
  if (end?.type === 'completed' && end.endsRun && !isOwn) return fail('Its worker tried to end the run');
  if (end?.type !== 'step.suspended') return end;
  if (!isOwn && (!body?.resume || given.some(({ kind }) => kind === 'child')))
    return fail('Its worker returned a wait that its body never asks for');
  // Storing a task takes over one that has the same id, which may be another step's.
  for (const { id } of given)
    if ((await findTask(database.orm, run.identity.workspace, id))?.runId) return fail(`The task ${id} exists`);
  try {
    const { wait } = end;
    if (wait.kind === 'answer') checkSchema(wait.schema);
    if (wait.kind === 'event') checkName(wait.eventType, "An event's type");
    if (wait.kind === 'tasks') for (const id of wait.ids) checkName(id, "A task's id");
    const memo = end.memo === undefined ? undefined : readOutput(end.memo, 'memo', settings.limits);
    const requests = given.map((each) =>
      each.kind === 'task'
        ? taskRequest(each.id, each.request, settings.limits)
        : childRequest(each.id, each.templateId, each, settings.limits),
    );
    const spawns = await prepareSpawns({ run, settings, catalog, signal: AbortSignal.timeout(10_000) }, requests);
    return { ...end, memo, ...(spawns.length > 0 && { spawns }) };
  } catch (error) {
    if (!(error instanceof Error && error.name === 'AbortError')) return fail(error);
    throw new RunchartError('database-unavailable', 'The database is unavailable');
  }
}
