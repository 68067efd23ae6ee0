import { z } from 'zod';
import { type AuditRow, listAuditEntries } from '../../db/audit.ts';
import { auditOutcomes } from '../../db/values/audit.ts';
import { idPage, pageOfBatch, pageSchema } from '../../runtime/contract/schemas.ts';
import { isName } from '../../runtime/names.ts';
import type { AuditEntry } from '../audit.ts';
import { engineOperation } from './define.ts';
import { timeField, timeOf } from './run-filter.ts';

const name = z.string().refine(isName, 'Expected 1 to 200 characters with no control character').optional();
const time = timeField.optional();

/** Entries are found by their ids, which follow the system's clock and cannot hold a time before 1970. */
function dateOf(value: Date | string | undefined): Date | undefined {
  return value === undefined ? undefined : new Date(Math.max(0, timeOf(value, Date.now()).getTime()));
}

const entrySchema = z
  .object({
    id: z.string(),
    at: z.iso.datetime(),
    actor: z.string().nullable(),
    operation: z.string(),
    target: z.string().nullable(),
    details: z.looseObject({}),
    outcome: z.enum(auditOutcomes),
  })
  .meta({ id: 'AuditEntry' });

export const listAudit = engineOperation({
  name: 'listAudit',
  summary: 'List who changed what, newest first',
  scope: 'admin',
  input: idPage.extend({ actor: name, operation: name, target: name, since: time, until: time }),
  output: pageSchema(entrySchema),
  async handler({ limit, cursor, since, until, ...filter }, { service: { database }, workspace }) {
    const query = { ...filter, since: dateOf(since), until: dateOf(until), before: cursor, limit };
    const batch = await listAuditEntries(database.orm, workspace, query);
    return pageOfBatch(batch, viewEntry, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/audit' },
});

function viewEntry({ id, actor, operation, target, details, outcome }: AuditRow): AuditEntry {
  // The first 48 bits of a version 7 UUID are its time in milliseconds.
  const at = new Date(Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16)).toISOString();
  return { id, at, actor, operation, target, details, outcome };
}
