import { v7 as timeOrderedId } from 'uuid';
import { ensureSubtask } from '../../../db/task-work.ts';
import { RunchartError } from '../../../machines/errors.ts';
import { type JsonObject, toJson } from '../../../machines/json.ts';
import { type AgentTask, type Assignment, asAgentTask, needsProgram } from '../assignment.ts';
import { requireHonoured } from '../step-settings.ts';
import type { AgentTaskService } from '../task-service.ts';

/** MCP clients commonly give up on a call after a minute. */
const maxWaitMs = 45_000;

/**
 * Has a member do a part of its leader's task, and waits a while for the answer. The same request leads to the same
 * subtask, so a leader can go on waiting, and one that starts again after a crash is given what is already paid for.
 */
export async function delegate(
  service: AgentTaskService,
  leader: AgentTask,
  { agentId, prompt }: { agentId: string; prompt: string },
  signal: AbortSignal,
): Promise<JsonObject> {
  const { workspace } = leader;
  const { members = [], spaceId, conversationId, folder, mode, tools, assignee: sender } = leader.request;
  if (!members.some(({ id }) => id === agentId)) {
    const known = members.map(({ id }) => id).join(', ');
    throw new RunchartError('invalid-input', `"${agentId}" is not a member of this team. Its members are: ${known}`);
  }
  const member = await service.agents.require(workspace, agentId);
  // A leader must not get round the step's tools by having a member use them.
  requireHonoured({ tools }, member);
  const harness = member.harness.type;
  const agentProcess = service.processes.get(leader.id);
  if (!agentProcess && harness !== 'external') {
    const reason = "a member's program is started only for a leader whose program Runchart has started";
    throw new RunchartError('conflict', `An external leader can delegate only to external members: ${reason}`);
  }

  const assignment: Assignment = { spaceId, conversationId, folder, mode, tools, assignee: agentId, harness, prompt };
  const wanted = {
    id: timeOrderedId(),
    assignee: agentId,
    request: toJson(assignment, 'task', service.host.limits) as JsonObject,
  };
  const subtask = asAgentTask(await service.host.database.transaction((orm) => ensureSubtask(orm, leader, wanted)));
  if (!subtask) throw new RunchartError('conflict', `The task "${leader.id}" has ended`);
  if (subtask.id === wanted.id) agentProcess?.log.note(`delegates to ${agentId}: ${prompt}`);
  await service.storePrompt(subtask, sender, `prompt ${subtask.id}`);
  if (subtask.status === 'open' && needsProgram(subtask)) agentProcess?.delegate(subtask);

  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), maxWaitMs);
  await service.untilEnded(subtask, AbortSignal.any([signal, patience.signal]));
  clearTimeout(timer);
  agentProcess?.touch();
  const { status, outcome } = await service.require(workspace, subtask.id);
  await service.storeReply({ ...subtask, status, outcome });
  if (status === 'open')
    return { status: 'working', next: 'Call this tool again with the same arguments to go on waiting.' };
  return status === 'completed'
    ? { status, output: outcome?.output ?? null }
    : { status, error: outcome?.error ?? null };
}
