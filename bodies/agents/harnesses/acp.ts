import { Writable } from 'node:stream';
// Only the SDK's unstable entry passes on the token counts that come with the end of a turn.
import * as acp from '@agentclientprotocol/sdk/unstable';
import { messageOf } from '../../../machines/errors.ts';
import { overLimit } from '../../../machines/limits.ts';
import type { Assignment } from '../assignment.ts';
import { AcpSession } from './acp-session.ts';
import { readFinalMessage } from './final-message.ts';
import { afterAnswer, describeExit, type Harness, type Job, runProgram } from './job.ts';
import { mcpServerFor } from './mcp-server.ts';

/** An agent gets this long after its answer, because it often reports the session's cost only after one more turn. */
const graceMs = 15_000;
const cancelMs = 2000;
const handshakeMs = 60_000;
const authRequired = -32000;
const acpModeHint = "Check that its harness's command starts it in ACP mode";

type Answer = { output: unknown } | undefined;

/** Runs a coding agent that speaks the Agent Client Protocol on its stdin and stdout. */
export const runAcp: Harness = async (job) => {
  const { limits, log } = job;
  const done = new AbortController();
  afterAnswer(job, graceMs + cancelMs, () => done.abort());
  const stdout = new TransformStream<Uint8Array, Uint8Array>(
    {},
    new ByteLengthQueuingStrategy({ highWaterMark: limits.logBytes }),
  );
  const toReader = stdout.writable.getWriter();
  const flooded = new Error(`was stopped. ${overLimit('What it printed', 'logBytes', limits)}. ${acpModeHint}`);
  let conversation: Promise<Answer> | undefined;

  const end = await runProgram(job, done.signal, {
    input(stdin) {
      const stream = acp.ndJsonStream(Writable.toWeb(stdin), stdout.readable, { maxMessageBytes: limits.logBytes });
      conversation = converse(job, { ...stream, readable: stream.readable.pipeThrough(onlyMessages(job)) });
      // A program that has closed its pipe is about to exit, and its exit status says more than the pipe's error.
      conversation.then(
        () => done.abort(),
        (error) => void setTimeout(() => done.abort(), error instanceof Refusal ? 0 : cancelMs).unref(),
      );
    },
    onOutput(text, stream) {
      if (stream === 'stderr') {
        job.touch();
        return log.print(text, stream);
      }
      if ((toReader.desiredSize ?? 0) < 0) throw flooded;
      toReader.write(Buffer.from(text)).catch(() => {});
    },
  }).finally(() => void toReader.close().catch(() => {}));

  return conversation?.catch((cause) => {
    if (cause instanceof Refusal) throw cause;
    if (cause instanceof acp.MessageTooLargeError) throw flooded;
    const how = end ? `${describeExit(end)} before it had answered` : `broke off: ${messageOf(cause)}`;
    throw new Error(end?.exitCode === 0 ? `${how}. ${acpModeHint}` : how, { cause });
  });
};

/** The connection still works, but the agent will not do the task. */
class Refusal extends Error {}

/** Diverts JSON that is not a protocol message to the step's log. The SDK would print it on the engine's stderr. */
function onlyMessages({ log, touch }: Job): TransformStream<acp.AnyMessage, acp.AnyMessage> {
  return new TransformStream({
    transform(message, controller) {
      touch();
      if (message.jsonrpc === '2.0') controller.enqueue(message);
      else log.print(`${JSON.stringify(message)}\n`, 'stderr');
    },
  });
}

async function converse(job: Job, stream: acp.Stream): Promise<Answer> {
  const session = new AcpSession(job);
  try {
    return await acp
      .client({ name: 'runchart' })
      .onRequest(acp.methods.client.session.requestPermission, ({ params }) => session.decide(params))
      .onNotification(acp.methods.client.session.update, ({ params }) => session.take(params.update))
      .connectWith(stream, (agent) => prompt(job, agent, session));
  } catch (cause) {
    if (!(cause instanceof acp.RequestError)) throw cause;
    const details = cause.data === undefined ? '' : ` ${JSON.stringify(cause.data).slice(0, 1000)}`;
    const remedy = ". Sign in with the agent's own command, or name its API key in its harness's secrets";
    throw new Refusal(`reported an error: ${cause.message}${cause.code === authRequired ? remedy : details}`, {
      cause,
    });
  }
}

async function prompt(job: Job, agent: acp.ClientContext, session: AcpSession): Promise<Answer> {
  const { assignment } = job;
  const { methods } = acp;
  const { protocolVersion, agentCapabilities } = await greet(agent);
  if (protocolVersion !== acp.PROTOCOL_VERSION) {
    throw new Refusal(`speaks version ${protocolVersion} of ACP, and Runchart speaks version ${acp.PROTOCOL_VERSION}`);
  }
  const { sessionId } = await agent.request(methods.agent.session.new, {
    cwd: assignment.folder,
    mcpServers: [mcpServerFor(job.mcp, Boolean(agentCapabilities?.mcpCapabilities?.http))],
  });
  afterAnswer(job, graceMs, () => void agent.notify(methods.agent.session.cancel, { sessionId }).catch(() => {}));

  const turn = async (texts: string[]): Promise<Answer | { problem: string }> => {
    const blocks = texts.map((text) => ({ type: 'text' as const, text }));
    const request: acp.PromptRequest = { sessionId, prompt: blocks };
    const { stopReason, usage } = await agent.request(methods.agent.session.prompt, request);
    const words = await session.endTurn(usage);
    if (job.answered.aborted) return undefined;
    if (stopReason !== 'end_turn') throw new Refusal(`stopped before it had answered, with the reason "${stopReason}"`);
    return readFinalMessage(assignment, words);
  };
  let answer = await turn([assignment.prompt, ...briefing(assignment)]);
  if (answer && 'problem' in answer) answer = await turn([`You have not answered yet. ${howToAnswer(assignment)}`]);
  if (answer && 'problem' in answer) throw new Refusal(answer.problem);
  return answer;
}

/** The handshake has its own short timeout, because a program that waits for a person at its terminal never answers. */
function greet(agent: acp.ClientContext): Promise<acp.InitializeResponse> {
  return new Promise((resolve, reject) => {
    const silent = new Refusal(`did not answer ACP's greeting within ${handshakeMs / 1000} s. ${acpModeHint}`);
    const timer = setTimeout(reject, handshakeMs, silent);
    agent
      .request(acp.methods.agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} })
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/** Returns the instructions that accompany the prompt. Some agents hide MCP tools until they are asked for by name. */
function briefing(assignment: Assignment): string[] {
  const { members, schema } = assignment;
  const leading = 'You lead a team. Give work to its members with the tool delegate_task of the MCP server "runchart".';
  return [...(members ? [leading] : []), ...(schema === undefined ? [] : [howToAnswer(assignment)])];
}

function howToAnswer({ schema }: Assignment): string {
  const call =
    'When you are done, call the tool submit_output of the MCP server "runchart" with your answer as "output".';
  return `${call} It must fit this JSON Schema: ${JSON.stringify(schema ?? true)}`;
}
