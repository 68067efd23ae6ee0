// Chooses what an operation's audit entry says. Only ids, names and switches are taken from its input and its result,
// because anything else, such as a template's text or an answer, may hold a secret.

import type { AuditDetails } from '../../db/values/audit.ts';
import { isObject } from '../../machines/json.ts';
import type { BackfilledInstant } from '../../machines/trigger.ts';
import type { AuditSubject } from '../../runtime/audit-log.ts';
import { type Operation, pathParameters } from '../../runtime/contract/operation.ts';
import { isName, isRunId } from '../../runtime/names.ts';
import type { ChangedRuns } from '../engine.ts';

type Fields = Record<string, unknown>;

/**
 * These operations write their own entries. A start does so in its run's first commit (`db/commit.ts`), which spares
 * it a second one. A webhook does so once its signature has been checked and its workspace is known.
 */
const selfRecording = ['start', 'receiveWebhook'];

export function needsAuditEntry({ mutates, name }: Operation): boolean {
  return mutates && !selfRecording.includes(name);
}

/** Whether the operation only gives one command to a run, whose commit can then hold the entry. */
export function isOneCommand({ name }: Operation): boolean {
  return name === 'send';
}

const fieldOf = (value: unknown, name: string): unknown => (isObject(value) ? value[name] : undefined);
const nameOf = (value: unknown): string | undefined => (isName(value) ? value : undefined);

type Backfilled = { items: BackfilledInstant[] } | undefined;

const changedRuns = ({ preview }: Fields, result: unknown): AuditDetails => ({
  runIds: preview ? undefined : (result as ChangedRuns | undefined)?.items.map(({ id }) => id),
});

/** What the entries of some of the engine's operations say besides. */
const extraDetails = new Map<string, (input: Fields, result: unknown) => AuditDetails>([
  [
    'submit',
    ({ output }) => ({ decision: ['approved', 'rejected'].find((each) => each === fieldOf(output, 'decision')) }),
  ],
  ['send', ({ event }) => ({ type: nameOf(fieldOf(event, 'type')) })],
  ['publish', ({ event }) => ({ type: nameOf(fieldOf(event, 'type')) })],
  ['putTemplate', (_, result) => ({ version: fieldOf(result, 'version') as number | undefined })],
  [
    'createToken',
    ({ name, scopes, groups, queues, expires }) =>
      ({
        name,
        scopes,
        groups,
        queues: (queues as string[] | undefined)?.length ? queues : undefined,
        expires,
      }) as AuditDetails,
  ],
  ['retryRuns', changedRuns],
  ['cancelRuns', changedRuns],
  [
    'backfill',
    (_, result) => ({
      runIds: (result as Backfilled)?.items.flatMap(({ outcome, runId }) => (outcome === 'started' && runId) || []),
    }),
  ],
  ['revokeToken', (_, result) => ({ name: nameOf(fieldOf(result, 'name')) })],
  [
    'fork',
    ({ fromStep, state }) => ({
      fromStep: nameOf(fromStep),
      changesState: isObject(state) && Object.keys(state).length > 0,
    }),
  ],
]);

/** The target is the first id that the call names, or else the id of what it created. */
export function auditSubjectOf(operation: Operation, input: Fields, result?: unknown): AuditSubject {
  const inPaths = operation.routes.flatMap(({ path }) => pathParameters(path));
  const [first, ...others] = [...new Set([...inPaths, 'id', 'templateId'])].filter(
    (field) => isName(input[field]) && !/token|secret|password|key/i.test(field),
  );
  const resultId = nameOf(fieldOf(result, 'id'));
  const named = first === undefined ? undefined : nameOf(input[first]);
  // A run that was named by its short id is recorded with its full one.
  const target =
    (named === undefined || (isRunId(resultId) && resultId.slice(-8) === named) ? resultId : named) ?? null;
  const switches = Object.keys(operation.input.shape).filter((field) => typeof input[field] === 'boolean');
  return {
    target,
    details: {
      ...(Object.fromEntries([...others, ...switches].map((field) => [field, input[field]])) as AuditDetails),
      resultId: resultId === target ? undefined : resultId,
      ...extraDetails.get(operation.name)?.(input, result),
    },
  };
}
