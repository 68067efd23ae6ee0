import { z } from 'zod';
import { type AuditRow, listAuditEntries } from '../../db/audit.ts';
import { auditOutcomes } from '../../db/values/audit.ts';
import { duration } from '../../machines/template/duration.ts';
import { idPage, pageOf, pageSchema } from '../../runtime/contract/schemas.ts';
import { isName } from '../../runtime/names.ts';
import type { AuditEntry } from '../audit.ts';
import { engineOperation } from './define.ts';

const name = z.string().refine(isName, 'Expected 1 to 200 characters with no control character').optional();
const isoTime = z.union([z.iso.datetime({ offset: true }), z.iso.date()]);
const ago = duration(z.int());
const time = z
  .string()
  .refine(
    (text) => isoTime.safeParse(text).success || ago.safeParse(text).success,
    'Expected a time in ISO 8601, or a duration such as 2d',
  )
  .optional();

function dateOf(text: string | undefined): Date | undefined {
  if (text === undefined) return undefined;
  const agoMs = ago.safeParse(text).data;
  return new Date(Math.max(0, agoMs === undefined ? Date.parse(text) : Date.now() - agoMs));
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
    const query = { ...filter, since: dateOf(since), until: dateOf(until), before: cursor, limit: limit + 1 };
    const rows = await listAuditEntries(database.orm, workspace, query);
    return pageOf(rows.map(viewEntry), limit, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/audit' },
});

function viewEntry({ id, actor, operation, target, details, outcome }: AuditRow): AuditEntry {
  // The first 48 bits of a version 7 UUID are its time in milliseconds.
  const at = new Date(Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16)).toISOString();
  return { id, at, actor, operation, target, details, outcome };
}
