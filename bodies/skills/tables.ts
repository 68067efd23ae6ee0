import { primaryKey, text } from 'drizzle-orm/pg-core';
import { instant, jsonText, runchartSchema } from '../plugin-api.ts';
import type { SkillFile, SkillFinding, SkillVerdict } from './values.ts';

export const skills = runchartSchema.table(
  'skills',
  {
    workspace: text('workspace').notNull(),
    slug: text('slug').notNull(),
    description: jsonText('description').$type<string>().notNull(),
    origin: jsonText('origin').$type<string>().notNull(),
    /** The hash covers all the files. */
    hash: text('hash').notNull(),
    files: jsonText('files').$type<SkillFile[]>().notNull(),
    /** The verdict always belongs to these files, because both are written together. */
    verdict: text('verdict').$type<SkillVerdict>().notNull(),
    findings: jsonText('findings').$type<SkillFinding[]>().notNull(),
    installedAt: instant('installed_at').notNull(),
    scannedAt: instant('scanned_at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.slug] })],
);
