import { z } from 'zod';
import type { RemoteRequest } from '../../runtime/contract/operation-route.ts';
import { anyValue, lookupId } from '../../runtime/contract/schemas.ts';
import { viewRun } from '../../runtime/core/run.ts';
import { checkName } from '../../runtime/names.ts';
import { readOutput } from '../../runtime/outside-values.ts';
import { submitAnswer } from '../../runtime/submit.ts';
import { personFields, personOf } from './actor.ts';
import { engineOperation, idempotencyKeyField } from './define.ts';
import { runSchema } from './run-schemas.ts';

const stepInput = z.object({ id: lookupId, stepId: lookupId });
const stepQuery = z.strictObject({
  stepId: z.string().optional().describe('Replaces the id in the path, which cannot hold the ids `.` and `..`'),
});

const opening = z
  .string()
  .optional()
  .describe("The gate's `waitingFor.opening`. An answer to an earlier one is refused");

/** The remote client always names the step in the query, where any id is safe. */
function stepAddress(id: string, stepId: string): RemoteRequest {
  return { params: { id, stepId: '-' }, query: { stepId } };
}

const submit = engineOperation({
  name: 'submit',
  summary: 'Answer a step that waits at a gate, or for one task of its own',
  scope: 'approve',
  input: stepInput.extend({
    output: z.unknown(),
    ...personFields,
    actor: z.string().optional(),
    opening,
    idempotencyKey: idempotencyKeyField,
  }),
  positional: ['id', 'stepId', 'output'],
  output: runSchema,
  async handler(input, { service: node, workspace, caller }) {
    const actor = input.actor === undefined ? null : checkName(input.actor, 'The actor');
    const output = readOutput(input.output, 'answer', node.settings.limits);
    const answer = { step: input.stepId, output, actor, opening: input.opening, person: personOf(input, caller) };
    return viewRun(await submitAnswer(node, { workspace, id: input.id }, answer, input.idempotencyKey));
  },
  http: {
    method: 'post',
    path: '/v1/runs/{id}/steps/{stepId}/output',
    operationId: 'submitOutput',
    query: stepQuery.extend({ opening }),
    body: anyValue,
    bodyField: 'output',
    callerField: 'actor',
    idempotencyField: 'idempotencyKey',
    remote: async ({ id, stepId, output, opening }, send) =>
      (await send({ ...stepAddress(id, stepId), query: { stepId, opening }, body: JSON.stringify(output) })).body,
  },
});

const kill = engineOperation({
  name: 'kill',
  summary: 'Fail one open step',
  scope: 'run',
  input: stepInput.extend({ keepGates: z.boolean().optional(), ...personFields }),
  positional: ['id', 'stepId'],
  output: runSchema,
  handler: async ({ id, stepId, keepGates, ...who }, { service: { actors }, workspace, caller }) =>
    viewRun(
      await actors.ask({ workspace, id }, { type: 'kill', step: stepId, keepGates, person: personOf(who, caller) }),
    ),
  http: {
    method: 'post',
    path: '/v1/runs/{id}/steps/{stepId}/kill',
    operationId: 'killStep',
    query: stepQuery,
    body: null,
    // Killing a gate with `continueOnFail` lets the run go past it, so only a caller who may approve can do that.
    serve: async ({ input, run, caller }) =>
      Response.json(await run({ ...input, keepGates: !caller.scopes.includes('approve') })),
    remote: async ({ id, stepId }, send) => (await send(stepAddress(id, stepId))).body,
  },
});

export const stepOperations = [submit, kill];
