import { z } from 'zod';
import { skillsPlugin } from '../../bodies/skills/plugin.ts';
import { deleteSkill, type SkillHead } from '../../bodies/skills/queries.ts';
import { skillFields, skillSlug } from '../../bodies/skills/skills.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Skill, SkillMethods } from '../skills.ts';
import { parseArgument } from './options.ts';
import { pageLimit, pageOf } from './paging.ts';

const page = z.strictObject({ limit: pageLimit, cursor: skillSlug.optional() });

export function skillMethods({ settings: { plugins }, database: { orm } }: Node, workspace: string): SkillMethods {
  const skills = plugins.servicesOf(skillsPlugin);
  return {
    async putSkill(slug, skill) {
      const fields = parseArgument(skillFields, skill, 'skill');
      return viewSkill(await skills.install(workspace, parseArgument(skillSlug, slug, 'slug'), fields));
    },
    async getSkill(slug) {
      const skill = await skills.require(workspace, slug);
      return { ...viewSkill(skill), files: skill.files };
    },
    async listSkills(query) {
      const { limit, cursor } = parseArgument(page, query ?? {}, 'query');
      const rows = await skills.list(workspace, { after: cursor, limit: limit + 1 });
      return pageOf(rows.map(viewSkill), limit, ({ slug }) => slug);
    },
    deleteSkill: async (slug) => deleteSkill(orm, workspace, (await skills.require(workspace, slug)).slug),
  };
}

function viewSkill({ slug, description, origin, hash, verdict, findings, installedAt, scannedAt }: SkillHead): Skill {
  const times = { installedAt: installedAt.toISOString(), scannedAt: scannedAt.toISOString() };
  return { slug, description, origin, hash, verdict, findings, ...times };
}
