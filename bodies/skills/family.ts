import { z } from 'zod';
import { defineEvent, type Family } from '../../runtime/contract/family.ts';
import { toolbox } from '../agents/toolbox.ts';
import { analyze } from './analyze.ts';
import { Skills } from './skills.ts';
import { skillTools } from './tools.ts';

const text = z.string().min(1);

export const skillFamily: Family<Skills> = {
  events: {
    SkillUpdated: defineEvent({
      data: z.object({ slug: text, origin: text, computed_hash: text }),
      dedupKey: (data) => `${data.slug}:${data.computed_hash}`,
    }),
  },
  bodies: (services) => ({ 'skills.analyze': analyze(services) }),
  open(host) {
    const skills = new Skills(host);
    for (const [name, tool] of Object.entries(skillTools(skills))) host.servicesOf(toolbox).set(name, tool);
    return { services: skills };
  },
};
