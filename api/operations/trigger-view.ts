import { z } from 'zod';
import type { TriggerRow } from '../../db/triggers.ts';
import type { StoredTrigger } from '../../machines/trigger.ts';
import type { OperationRequest } from '../../runtime/contract/operation-route.ts';

export const triggerSchema = z
  .looseObject({
    id: z.string(),
    templateId: z.string().nullable(),
    type: z.string().describe("`manual`, `schedule`, `webhook`, `github` or an event's name"),
    entryId: z.string().optional().describe('The `id` of its entry in `on`'),
    enabled: z.boolean(),
    problem: z.string().optional().describe('Why a schedule cannot be on'),
    token: z.string().optional().describe("A webhook's, for the scope `admin`"),
    url: z.string().optional().describe("A webhook's, for the scope `admin`"),
    nextRunAt: z.iso.datetime().optional(),
  })
  .meta({ id: 'Trigger' });

export function viewTrigger({
  id,
  templateId,
  type,
  config,
  enabled,
  problem,
  token,
  nextRunAt,
}: TriggerRow): StoredTrigger {
  return {
    id,
    templateId,
    type,
    enabled: enabled && !problem,
    ...config,
    ...(problem && { problem }),
    ...(token && { token }),
    ...(nextRunAt && { nextRunAt: nextRunAt.toISOString() }),
  };
}

/** Only an admin is sent a webhook's token and its URL, because the token is a credential and the URL holds it. */
export function triggerForCaller(
  { raw, caller, publicUrl }: Pick<OperationRequest<unknown, unknown>, 'raw' | 'caller' | 'publicUrl'>,
  { token, ...trigger }: StoredTrigger,
): object {
  if (token === undefined || !caller.scopes.includes('admin')) return trigger;
  const { origin, pathname } = new URL(raw.url);
  // The app may be mounted under a prefix, which may itself have a `/v1` in it.
  const prefix = pathname.replace(/\/v1\/(templates\/[^/]+\/triggers|triggers\/[^/]+|github\/webhook)$/, '');
  return { ...trigger, token, url: `${publicUrl ?? origin + prefix}/webhooks/${token}` };
}

/** Serves an operation whose result is one trigger. */
export async function serveTrigger<Input>(request: OperationRequest<Input, Promise<StoredTrigger>>): Promise<Response> {
  return Response.json(triggerForCaller(request, await request.run(request.input)));
}
