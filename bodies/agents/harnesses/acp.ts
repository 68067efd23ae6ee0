import * as acp from '@agentclientprotocol/sdk/unstable';
import type { Assignment } from '../assignment.ts';
import { type Connection, cancelMs, connect, Refusal } from './acp-connection.ts';
import { openSession } from './acp-open.ts';
import { readFinalMessage } from './final-message.ts';
import { afterAnswer, type Harness, type Job } from './job.ts';

/** An agent gets this long after its answer, because it often reports the session's cost only after one more turn. */
const graceMs = 15_000;
const maxPromptsAfterDenial = 3;
const afterDenial = 'That tool call was denied, and others like it will be. Finish the task without them.';

type Answer = { output: unknown } | undefined;

/** Runs a coding agent that speaks the Agent Client Protocol on its stdin and stdout. */
export const runAcp: Harness = (job) => connect(job, graceMs + cancelMs, (connection) => converse(job, connection));

async function converse(job: Job, connection: Connection): Promise<Answer> {
  const { assignment } = job;
  const { agent, session } = connection;
  const { methods } = acp;
  const { sessionId, prompt } = await openSession(job, connection);
  afterAnswer(job, graceMs, () => void agent.notify(methods.agent.session.cancel, { sessionId }).catch(() => {}));

  let denials = 0;
  const turn = async (texts: string[]): Promise<Answer | { problem: string }> => {
    const blocks = texts.map((text) => ({ type: 'text' as const, text }));
    const request: acp.PromptRequest = { sessionId, prompt: blocks };
    session.beginTurn();
    const { stopReason, usage } = await agent.request(methods.agent.session.prompt, request);
    const { message, failure, endedAtDenial } = await session.endTurn(usage);
    if (job.answered.aborted) return undefined;
    if (failure !== undefined) throw new Refusal(`reported an error: ${failure}`);
    // Some agents take a denial as the order to stop. What they said before it is not their answer.
    if (endedAtDenial && (stopReason === 'cancelled' || stopReason === 'end_turn')) {
      if (++denials <= maxPromptsAfterDenial) return turn([afterDenial]);
      throw new Refusal('gave up each time that a tool was denied. If it needs that tool, change its mode or tools');
    }
    if (stopReason !== 'end_turn') throw new Refusal(`stopped before it had answered, with the reason "${stopReason}"`);
    return readFinalMessage(assignment, message, job.limits);
  };
  let answer = await turn([prompt, ...briefing(assignment)]);
  if (answer && 'problem' in answer) answer = await turn([`You have not answered yet. ${howToAnswer(assignment)}`]);
  if (answer && 'problem' in answer) throw new Refusal(answer.problem);
  // A reviewer files its findings through our tools. Without them, it would seem to have found nothing.
  if (job.known && assignment.mode === 'review' && !job.hasReachedMcp?.()) {
    throw new Refusal("never connected to Runchart's tools. Check that its own settings allow MCP servers");
  }
  return answer;
}

/** Returns the instructions that accompany the prompt. Some agents hide MCP tools until they are asked for by name. */
function briefing(assignment: Assignment): string[] {
  const { members, schema } = assignment;
  const leading = 'You lead a team. Give work to its members with the tool delegate_task of the MCP server "runchart".';
  return [...(members ? [leading] : []), ...(schema === undefined ? [] : [howToAnswer(assignment)])];
}

function howToAnswer({ schema, mustSubmit }: Assignment): string {
  if (schema === undefined && !mustSubmit) return 'End with a message that holds your answer.';
  const call =
    'When you are done, call the tool submit_output of the MCP server "runchart" with your answer as "output".';
  return `${call} It must fit this JSON Schema: ${JSON.stringify(schema ?? true)}`;
}
