import { z } from 'zod';
import { RunchartError } from '../../../machines/errors.ts';
import { type Body, defineBody } from '../../../runtime/contract/body.ts';
import type { AgentRunner } from '../agent-runner.ts';
import { dispatching } from '../dispatch.ts';
import { placeExtras, prompt, renderedTexts } from './config.ts';

const config = z.object({
  teamId: z.string().min(1).describe("A team's id."),
  prompt,
  dispatchMode: z
    .enum(['allParallel', 'manager'])
    .nullish()
    .describe('A task for each member (the default), or one for the leader, who can delegate.'),
  extras: z.object(placeExtras),
});

export const teamDispatch = (runner: () => AgentRunner): Body =>
  defineBody<z.infer<typeof config>>({
    description: "Gives a prompt to each of a team's members, or to its leader.",
    staysOnNode: false,
    config,
    renders: renderedTexts,
    gathers: ({ dispatchMode }) => dispatchMode !== 'manager',
    runsAgents: true,
    ...dispatching(runner, async (ctx) => {
      const { id, leader, members } = await runner().teams.require(ctx.workspaceId, ctx.config.teamId);
      const prompt = ctx.render(ctx.config.prompt);
      if (ctx.config.dispatchMode !== 'manager')
        return { tasks: members.map((agent) => ({ agent, prompt })), gathers: true };
      if (!leader)
        throw new RunchartError('not-found', `The team "${id}" has no leader, which dispatchMode: manager needs`);
      return { tasks: [{ agent: leader, prompt }], members };
    }),
  });
