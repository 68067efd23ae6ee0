import { escapePlaceholders as plain } from '../plugin-api.ts';
import { agentOf, outputKeyOf, roleNamed } from './proposal.ts';
import type { Proposal, Role, SubTicket } from './values.ts';

export const spaceKey = 'orchestration_space_id';
export const templateIdOf = (orchestrationId: string): string => `orchestration_${orchestrationId}`;

const closing = (key: string): string => `close_${key}`;

/** Generates the template that carries out a proposal. The template does not depend on what has been approved. */
export function templateOf(id: string, proposal: Proposal): object {
  const { goal, subTickets, synthesis, maxCostCents, repoIds = [], mode } = proposal;
  const name = [...(goal.trim().split(/[\r\n]/)[0] ?? '')].slice(0, 80).join('');
  const needed = new Set(subTickets.flatMap(({ dependsOn = [] }) => dependsOn));
  const synthesizer = roleNamed(proposal, synthesis.role);
  return {
    id: templateIdOf(id),
    name,
    description: `Carries out the orchestration ${id}.`,
    // The approval starts this template, so it is hidden from the launcher.
    on: [],
    maxCostCents,
    inputs: [{ key: 'orchestration_id', defaultValue: id }],
    steps: [
      {
        id: 'space',
        bodyKey: 'messaging.createSpace',
        repoIds: repoIds.map(plain),
        outputKey: spaceKey,
        extras: { spaceName: plain(name), mode, pathOutputKey: 'orchestration_folder' },
      },
      ...subTickets.flatMap((subTicket) => stepsOf(proposal, subTicket)),
      {
        id: 'mark',
        bodyKey: 'orchestration.markPhase',
        after: subTickets.filter(({ key }) => !needed.has(key)).map(({ key }) => closing(key)),
      },
      {
        id: 'synthesis',
        after: 'mark',
        agentId: agentOf(synthesizer),
        outputKey: 'deliverable',
        outputSchema: synthesis.schema,
        prompt: promptOf(synthesizer, goal, synthesis.prompt, subTickets, [
          'Say what is missing if any of these failed: {{failed_inputs}}',
        ]),
        // This step names no space, because its reply there would be a second copy of the deliverable.
        extras: { cwd: '{{orchestration_folder}}' },
      },
      { id: 'persist', after: 'synthesis', bodyKey: 'orchestration.persistDeliverable' },
    ],
  };
}

function stepsOf(proposal: Proposal, { key, title, body = '', role, dependsOn = [], schema }: SubTicket): object[] {
  const worker = roleNamed(proposal, role);
  const sources = proposal.subTickets.filter((other) => dependsOn.includes(other.key));
  const task = `Do this part, and leave the rest of the goal to others. Your answer is its result.\n\n${title}\n\n${body}`;
  const notes = sources.length > 0 ? ['An empty result means that its sub-ticket failed.'] : [];
  return [
    {
      id: `gate_${key}`,
      bodyKey: 'orchestration.awaitApproval',
      extras: { key, awaitApproval: true },
      after: sources.length > 0 ? sources.map((source) => closing(source.key)) : 'space',
    },
    {
      id: `work_${key}`,
      after: `gate_${key}`,
      label: title,
      agentId: agentOf(worker),
      outputKey: outputKeyOf(key),
      outputSchema: schema,
      continueOnFail: true,
      prompt: promptOf(worker, proposal.goal, task, sources, notes),
      extras: { spaceId: `{{${spaceKey}}}`, conversationTitle: key },
    },
    {
      id: closing(key),
      after: `work_${key}`,
      bodyKey: 'orchestration.closeSubTicket',
      extras: { key, stepId: `work_${key}` },
    },
  ];
}

/** The proposal's texts are escaped, so braces in them reach the agent as they are. */
function promptOf(role: Role, goal: string, task: string, sources: SubTicket[], notes: string[]): string {
  const own = [role.instructions ?? '', `## The goal\n${goal}`, `## Your task\n${task.trim()}`];
  const results = sources.map(({ key, title }) => `${plain(`## Result of ${key}: ${title}`)}\n{{${outputKeyOf(key)}}}`);
  return [...own.filter(Boolean).map(plain), ...notes, ...results].join('\n\n');
}
