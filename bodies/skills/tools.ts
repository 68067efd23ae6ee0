import { z } from 'zod';
import { type AgentTool, defineTool, RunchartError, show } from '../plugin-api.ts';
import { mainFile, type Skills } from './skills.ts';

export function skillTools(skills: Skills): Record<string, AgentTool> {
  return {
    list_skills: defineTool({
      description:
        "Lists this workspace's skills, which are instructions for particular kinds of work. Call it before you start, and read those that fit your task.",
      input: z.object({}),
      async handle(_, { workspace }) {
        const offered = (await skills.list(workspace)).filter(({ verdict }) => verdict !== 'quarantine');
        return { skills: offered.map(({ slug, description }) => ({ slug, description })) };
      },
    }),
    read_skill: defineTool({
      description: "Gives a skill's instructions and the paths of its other files, or with `path` one of those files.",
      input: z.object({ slug: z.string(), path: z.string().default(mainFile) }),
      async handle({ slug, path }, { workspace }) {
        const skill = await skills.find(workspace, slug);
        if (!skill || skill.verdict === 'quarantine') {
          throw new RunchartError(
            'not-found',
            `There is no skill ${show(slug)} for you. list_skills gives those that are`,
          );
        }
        const file = skill.files.find((each) => each.path === path);
        const otherFiles = skill.files.filter((each) => each !== file).map((each) => each.path);
        if (!file)
          throw new RunchartError('not-found', `It has no file ${show(path)}. It has: ${otherFiles.join(', ')}`);
        return path === mainFile ? { ...file, otherFiles } : file;
      },
    }),
  };
}
