import { z } from '@hono/zod-openapi';
import { skillFields, skillFile } from '../../../bodies/skills/skills.ts';
import { skillVerdicts } from '../../../bodies/skills/values.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf, pageQuery } from '../schemas.ts';

const text = z.string();
const verdict = z.enum(skillVerdicts);
const finding = z.object({ rule: text, verdict: verdict.exclude(['pass']), file: text, line: z.int() });

const skillSchema = z
  .object({
    slug: text,
    description: text,
    origin: text,
    hash: text,
    verdict,
    findings: z.array(finding),
    installedAt: z.iso.datetime(),
    scannedAt: z.iso.datetime(),
  })
  .openapi('Skill');

export const skillRoutes: Route[] = [
  defineRoute({
    operationId: 'listSkills',
    method: 'get',
    path: '/v1/skills',
    summary: 'List the skills with their verdicts',
    scope: 'read',
    query: pageQuery,
    responses: { 200: json('A page of skills', pageOf(skillSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listSkills(query)),
  }),

  defineRoute({
    operationId: 'putSkill',
    method: 'put',
    path: '/v1/skills/{slug}',
    summary: 'Scan a skill and install it, in place of any with this slug',
    scope: 'admin',
    body: skillFields,
    responses: { 200: json('The skill', skillSchema) },
    handle: async ({ workspace, params, body }) => Response.json(await workspace.putSkill(params.slug, body)),
  }),

  defineRoute({
    operationId: 'getSkill',
    method: 'get',
    path: '/v1/skills/{slug}',
    summary: 'Get a skill with its files',
    scope: 'read',
    responses: { 200: json('The skill', skillSchema.extend({ files: z.array(skillFile) })) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getSkill(params.slug)),
  }),

  defineRoute({
    operationId: 'deleteSkill',
    method: 'delete',
    path: '/v1/skills/{slug}',
    summary: 'Remove a skill',
    scope: 'admin',
    responses: { 204: { description: 'Removed' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteSkill(params.slug);
      return c.body(null, 204);
    },
  }),
];
