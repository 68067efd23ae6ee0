import { z } from 'zod';
import type { Json } from '../../../machines/json.ts';
import { parsePlaceholders } from '../../../machines/placeholders.ts';
import { type Body, defineBody } from '../../../runtime/contract/body.ts';
import { readValue } from '../../step-values.ts';
import type { AgentRunner } from '../agent-runner.ts';
import { dispatching } from '../dispatch.ts';
import { agentId, placeExtras, prompt, renderedTexts } from './config.ts';

const key = z.string().min(1);
const list = z.custom<Json[]>(Array.isArray).describe('a list (a script gives one with extras.parse: json)');

const config = z.object({
  agentId,
  prompt: prompt.describe('Rendered once for each item.'),
  extras: z.object({
    ...placeExtras,
    iterableKey: key.describe('The list.'),
    itemKey: key.nullish().describe('The name of the item in the prompt. Default "item".'),
    fanOut: z.boolean().nullish().describe('A task for each item, in place of one for all.'),
    concurrency: z.int().min(1).nullish().describe('With fanOut, how many tasks are worked on at a time. Default 8.'),
  }),
});
type Config = z.infer<typeof config>;

export const forEach = (runner: () => AgentRunner): Body =>
  defineBody<Config>({
    description: 'Gives an agent a prompt for each item of a list: joined into one task, or a task for each.',
    staysOnNode: false,
    config,
    reads: ({ extras }) => [extras.iterableKey],
    renders: (step) => renderedTexts({ ...step, prompt: withoutItem(step) }),
    gathers: ({ extras }) => Boolean(extras.fanOut),
    runsAgents: true,
    ...dispatching(runner, (ctx) => {
      const { agentId: agent, prompt, extras } = ctx.config;
      const items = readValue(ctx, extras.iterableKey, list);
      const pieces = items.map((item) => ctx.render(prompt, { values: { [extras.itemKey ?? 'item']: item } }));
      if (!extras.fanOut && pieces.length > 0) return { tasks: [{ agent, prompt: pieces.join('\n---\n') }] };
      return {
        tasks: pieces.map((piece) => ({ agent, prompt: piece })),
        gathers: true,
        concurrency: extras.concurrency ?? 8,
      };
    }),
  });

/** Removes the item's placeholders from the prompt, which leaves those that the run has to supply. */
function withoutItem({ prompt, extras }: Config): string {
  const item = extras.itemKey ?? 'item';
  return prompt.replace(/\{\{[^{}]*\}\}/g, (text) => {
    const [part] = parsePlaceholders(text);
    return typeof part === 'object' && `${part.key}.`.startsWith(`${item}.`) ? '' : text;
  });
}
