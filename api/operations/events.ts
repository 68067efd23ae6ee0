import { z } from 'zod';
import type { GivenEvent } from '../../runtime/contract/plugin.ts';
import { anyValue } from '../../runtime/contract/schemas.ts';
import { viewRun } from '../../runtime/core/run.ts';
import { publishEvent } from '../../runtime/events/publish.ts';
import { readEvent } from '../../runtime/outside-values.ts';
import { actorField } from './actor.ts';
import { byId, engineOperation } from './define.ts';
import { runSchema } from './run-schemas.ts';

/** The runtime checks an event itself, because it also has to apply the engine's limits. */
const event = z.custom<GivenEvent>();
const eventBody = z.strictObject({ type: z.string().min(1), data: anyValue.optional() }).meta({ id: 'Event' });

const send = engineOperation({
  name: 'send',
  summary: 'Send an event to one run, which keeps it until a step waits for it',
  scope: 'run',
  input: byId.extend({ event }),
  positional: ['id', 'event'],
  output: runSchema,
  handler: async ({ id, event }, { service: { actors, settings }, workspace, auditEntry }) => {
    const command = { type: 'send', event: readEvent(event, settings.limits) } as const;
    return viewRun(await actors.ask({ workspace, id }, command, auditEntry));
  },
  http: {
    method: 'post',
    path: '/v1/runs/{id}/events',
    operationId: 'sendEvent',
    status: 202,
    body: eventBody,
    bodyField: 'event',
  },
});

const publish = engineOperation({
  name: 'publish',
  summary: 'Publish an event to the workspace: to the steps that wait for it, and the templates that it triggers',
  scope: 'run',
  input: z.strictObject({ event, actor: actorField }),
  positional: ['event'],
  output: z.object({ runIds: z.array(z.string()).describe('The runs that the event started') }),
  handler: ({ event, actor }, { service: node, workspace }) => publishEvent(node, workspace, event, 0, actor),
  http: {
    method: 'post',
    path: '/v1/events',
    operationId: 'publishEvent',
    callerField: 'actor',
    status: 202,
    body: eventBody,
    bodyField: 'event',
  },
});

export const eventOperations = [send, publish];
