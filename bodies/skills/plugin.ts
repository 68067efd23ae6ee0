import { z } from 'zod';
import { defineEvent, definePlugin, packageFile } from '../plugin-api.ts';
import { analyze } from './analyze.ts';
import { skillOperations } from './operations.ts';
import { Skills } from './skills.ts';
import { skills } from './tables.ts';
import { skillTools } from './tools.ts';

const text = z.string().min(1);

export const skillsPlugin = definePlugin<Skills, unknown, typeof skillOperations>({
  name: 'skills',
  tables: [skills],
  events: {
    SkillUpdated: defineEvent({
      data: z.object({ slug: text, origin: text, computed_hash: text }),
      dedupKey: (data) => `${data.slug}:${data.computed_hash}`,
    }),
  },
  templates: [{ file: packageFile('bodies/skills/templates/skill_analysis.yaml') }],
  bodies: (services) => ({ 'skills.analyze': analyze(services) }),
  operations: skillOperations,
  tools: skillTools,
  open: (host) => ({ services: new Skills(host) }),
});
