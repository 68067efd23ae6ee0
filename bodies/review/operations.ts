import { z } from 'zod';
import {
  type DefineOperation,
  defineOperation,
  idPage,
  lookupId,
  type MethodsOf,
  pageOfBatch,
  pageSchema,
} from '../plugin-api.ts';
import { viewFinding } from './findings.ts';
import type { FindingMethods } from './methods.ts';
import * as queries from './queries.ts';
import type { ReviewServices } from './services.ts';
import { findingStatuses, priorities } from './values.ts';

const operation: DefineOperation<ReviewServices> = defineOperation;

const findingSchema = z
  .object({
    id: z.string(),
    type: z.string(),
    content: z.string(),
    priority: z.enum(priorities),
    confidence: z.number(),
    file: z.string().nullable(),
    line: z.int().nullable(),
    author: z.string(),
    confirmedBy: z.array(z.string()),
    status: z.enum(findingStatuses),
    runId: z.string(),
    stepId: z.string(),
  })
  .meta({ id: 'Finding' });

const listFindings = operation({
  name: 'listFindings',
  summary: "List what a space's reviewers have found, oldest first",
  scope: 'read',
  input: idPage.extend({ id: lookupId }),
  positional: ['id'],
  output: pageSchema(findingSchema),
  async handler({ id, limit, cursor }, { service: { orm, spaces }, workspace }) {
    const space = { workspace, spaceId: (await spaces.require(workspace, id)).id };
    const batch = await queries.readFindings(orm, space, cursor, limit);
    return pageOfBatch(batch, viewFinding, (finding) => finding.id);
  },
  http: { method: 'get', path: '/v1/spaces/{id}/findings' },
});

const setFindingStatus = operation({
  name: 'setFindingStatus',
  summary: 'Dismiss, resolve or reopen a finding',
  // Dismissing a finding can change a review's verdict.
  scope: 'approve',
  input: z.strictObject({ id: lookupId, findingId: lookupId, status: z.enum(findingStatuses) }),
  positional: ['id', 'findingId', 'status'],
  output: findingSchema,
  async handler({ id, findingId, status }, { service: { findings, spaces }, workspace }) {
    const space = { workspace, spaceId: (await spaces.require(workspace, id)).id };
    return findings.setStatus(space, findingId, status);
  },
  http: { method: 'patch', path: '/v1/spaces/{id}/findings/{findingId}' },
});

export const findingOperations = [listFindings, setFindingStatus];

// The compiler holds the operations to the methods' released types.
true satisfies MethodsOf<typeof findingOperations> extends FindingMethods ? true : false;
