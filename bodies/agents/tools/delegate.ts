import { v7 as timeOrderedId } from 'uuid';
import { RunchartError } from '../../../machines/errors.ts';
import type { JsonObject } from '../../../machines/json.ts';
import type { AgentRunner } from '../agent-runner.ts';
import { type AgentTask, asAgentTask, needsProgram } from '../assignment.ts';
import { requireHonoured } from '../step-settings.ts';

/** MCP clients commonly give up on a call after a minute. */
const maxWaitMs = 45_000;

/**
 * Has a member do a part of its leader's task, and waits a while for the answer. The same request leads to the same
 * subtask, so a leader can go on waiting, and one that starts again after a crash is given what is already paid for.
 */
export async function delegate(
  runner: AgentRunner,
  leader: AgentTask,
  { agentId, prompt }: { agentId: string; prompt: string },
  signal: AbortSignal,
): Promise<JsonObject> {
  const { store } = runner;
  const { members = [], spaceId, conversationId, tools, assignee: sender } = leader.request;
  if (!members.some(({ id }) => id === agentId)) {
    const known = members.map(({ id }) => id).join(', ');
    throw new RunchartError('invalid-input', `"${agentId}" is not a member of this team. Its members are: ${known}`);
  }
  const member = await runner.agents.require(leader.workspace, agentId);
  // A leader must not get round the step's tools by having a member use them.
  requireHonoured({ tools }, member);
  const harness = member.harness.type;
  const agentProcess = runner.processes.get(leader.id);
  if (!agentProcess && harness !== 'external') {
    const reason = "a member's program is started only for a leader whose program Runchart has started";
    throw new RunchartError('conflict', `An external leader can delegate only to external members: ${reason}`);
  }

  const wanted = { id: timeOrderedId(), assignee: agentId, harness, prompt };
  const subtask = asAgentTask(await store.ensureSubtask(leader, wanted));
  if (!subtask) throw new RunchartError('conflict', `The task "${leader.id}" has ended`);
  if (subtask.id === wanted.id) agentProcess?.log.note(`delegates to ${agentId}: ${prompt}`);
  await store.storePrompt(subtask, { spaceId, conversationId, prompt, sender, key: `prompt ${subtask.id}` });
  if (subtask.status === 'open' && needsProgram(subtask)) agentProcess?.delegate(subtask);

  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), maxWaitMs);
  await store.untilEnded(subtask, AbortSignal.any([signal, patience.signal]));
  clearTimeout(timer);
  agentProcess?.touch();
  const { status, outcome } = await store.require(subtask, subtask.id);
  await store.storeReply({ ...subtask, status, outcome });
  if (status === 'open')
    return { status: 'working', next: 'Call this tool again with the same arguments to go on waiting.' };
  return status === 'completed'
    ? { status, output: outcome?.output ?? null }
    : { status, error: outcome?.error ?? null };
}
