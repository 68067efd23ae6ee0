import { z } from 'zod';
import {
  type DefineOperation,
  defineOperation,
  lookupId,
  type MethodsOf,
  pageOfBatch,
  pageQuery,
  pageSchema,
} from '../plugin-api.ts';
import type { Skill, SkillMethods } from './methods.ts';
import type { SkillHead } from './queries.ts';
import { type Skills, skillFields, skillFile, skillSlug } from './skills.ts';
import { skillVerdicts } from './values.ts';

const operation: DefineOperation<Skills> = defineOperation;

const verdict = z.enum(skillVerdicts);
const skillSchema = z
  .object({
    slug: z.string(),
    description: z.string(),
    origin: z.string(),
    hash: z.string(),
    verdict,
    findings: z.array(
      z.object({ rule: z.string(), verdict: verdict.exclude(['pass']), file: z.string(), line: z.int() }),
    ),
    installedAt: z.iso.datetime(),
    scannedAt: z.iso.datetime(),
  })
  .meta({ id: 'Skill' });

const listSkills = operation({
  name: 'listSkills',
  summary: 'List the skills with their verdicts',
  scope: 'read',
  input: pageQuery(skillSlug),
  output: pageSchema(skillSchema),
  async handler({ limit, cursor }, { service: skills, workspace }) {
    return pageOfBatch(await skills.readPage(workspace, cursor, limit), viewSkill, ({ slug }) => slug);
  },
  http: { method: 'get', path: '/v1/skills' },
});

const putSkill = operation({
  name: 'putSkill',
  summary: 'Scan a skill and install it, in place of any with this slug',
  scope: 'admin',
  input: z.strictObject({ skill: skillFields, slug: skillSlug }),
  positional: ['slug', 'skill'],
  output: skillSchema,
  handler: async ({ slug, skill }, { service: skills, workspace }) =>
    viewSkill(await skills.install(workspace, slug, skill)),
  http: { method: 'put', path: '/v1/skills/{slug}', bodyField: 'skill' },
});

const getSkill = operation({
  name: 'getSkill',
  summary: 'Get a skill with its files',
  scope: 'read',
  input: z.strictObject({ slug: lookupId }),
  positional: ['slug'],
  output: skillSchema.extend({ files: z.array(skillFile) }),
  async handler({ slug }, { service: skills, workspace }) {
    const skill = await skills.require(workspace, slug);
    return { ...viewSkill(skill), files: skill.files };
  },
  http: { method: 'get', path: '/v1/skills/{slug}' },
});

const deleteSkill = operation({
  name: 'deleteSkill',
  summary: 'Remove a skill',
  scope: 'admin',
  input: z.strictObject({ slug: lookupId }),
  positional: ['slug'],
  handler: ({ slug }, { service: skills, workspace }) => skills.delete(workspace, slug),
  http: { method: 'delete', path: '/v1/skills/{slug}' },
});

export const skillOperations = [listSkills, putSkill, getSkill, deleteSkill];

// The compiler holds the operations to the methods' released types.
true satisfies MethodsOf<typeof skillOperations> extends SkillMethods ? true : false;

function viewSkill({ slug, description, origin, hash, verdict, findings, installedAt, scannedAt }: SkillHead): Skill {
  return {
    slug,
    description,
    origin,
    hash,
    verdict,
    findings,
    installedAt: installedAt.toISOString(),
    scannedAt: scannedAt.toISOString(),
  };
}
