import { Writable } from 'node:stream';
// Only the SDK's unstable entry passes on the token counts that come with the end of a turn.
import * as acp from '@agentclientprotocol/sdk/unstable';
import { messageOf } from '../../../machines/errors.ts';
import { tooManyValues } from '../../../machines/json.ts';
import { overLimit } from '../../../machines/limits.ts';
import { hasMoreValues } from '../../../machines/parse-json.ts';
import type { Setup } from '../known/known-agent.ts';
import { AcpSession } from './acp-session.ts';
import { afterAnswer, describeExit, type Job, runProgram } from './job.ts';
import { withSetup } from './known-setup.ts';

export const cancelMs = 2000;
const handshakeMs = 60_000;
const authRequired = -32000;
const acpModeHint = "Check that its harness's command starts it in ACP mode";
const signInHint = "Sign in with the agent's own command, or name its API key in its harness's secrets";

/** The connection still works, but the agent will not do the task. */
export class Refusal extends Error {}

export interface Connection {
  agent: acp.ClientContext;
  greeting: acp.InitializeResponse;
  session: AcpSession;
  setup: Setup;
}

/**
 * Starts the job's program, greets it and does `work` with it. The program is stopped when that has ended, or `graceMs`
 * after the agent has submitted its answer.
 */
export function connect<Result>(
  job: Job,
  graceMs: number,
  work: (connection: Connection) => Promise<Result>,
): Promise<Result | undefined> {
  return withSetup(job, (prepared, setup) => overStdio(prepared, graceMs, (stream) => talk(job, stream, setup, work)));
}

async function overStdio<Result>(
  job: Job,
  graceMs: number,
  use: (stream: acp.Stream) => Promise<Result>,
): Promise<Result | undefined> {
  const { limits, log } = job;
  const done = new AbortController();
  afterAnswer(job, graceMs, () => done.abort());
  const stdout = new TransformStream<Uint8Array, Uint8Array>(
    {},
    new ByteLengthQueuingStrategy({ highWaterMark: limits.logBytes }),
  );
  const toReader = stdout.writable.getWriter();
  const flooded = new Error(`was stopped. ${overLimit('What it printed', 'logBytes', limits)}. ${acpModeHint}`);
  let line = '';
  let conversation: Promise<Result> | undefined;

  const end = await runProgram(job, done.signal, {
    input(stdin) {
      const stream = acp.ndJsonStream(Writable.toWeb(stdin), stdout.readable, { maxMessageBytes: limits.logBytes });
      conversation = use({ ...stream, readable: stream.readable.pipeThrough(onlyMessages(job)) });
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
      // The library parses each line as soon as it ends, so its values are counted first.
      const [first = '', ...others] = text.split('\n');
      const lines = [line + first, ...others];
      line = lines.pop() ?? '';
      if (lines.some((each) => hasMoreValues(each, limits.values))) {
        throw new Error(`was stopped. ${tooManyValues('one of its messages', limits).message}`);
      }
      toReader.write(Buffer.from(text)).catch(() => {});
    },
  }).finally(() => void toReader.close().catch(() => {}));

  return conversation?.catch((cause) => {
    if (cause instanceof Refusal) throw cause;
    if (cause instanceof acp.MessageTooLargeError) throw flooded;
    const how = end ? `${describeExit(end)} before it had answered` : `broke off: ${messageOf(cause)}`;
    throw new Error(end?.exitCode === 0 ? `${how}. ${acpModeHint}` : how, { cause });
  });
}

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

async function talk<Result>(
  job: Job,
  stream: acp.Stream,
  setup: Setup,
  work: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const session = new AcpSession(job);
  try {
    return await acp
      .client({ name: 'runchart' })
      .onRequest(acp.methods.client.session.requestPermission, ({ params }) => session.decide(params))
      .onNotification(acp.methods.client.session.update, ({ params }) => session.take(params.update))
      .connectWith(stream, async (agent) => work({ agent, greeting: await greet(agent), session, setup }));
  } catch (cause) {
    if (!(cause instanceof acp.RequestError)) throw cause;
    const needsSignIn = cause.code === authRequired || cause.code === 401;
    const remedy = needsSignIn ? `. ${job.known?.signIn ?? signInHint}` : '';
    throw new Refusal(`reported an error: ${describeError(cause)}${remedy}`, { cause });
  }
}

export function describeError({ message, data }: acp.RequestError): string {
  return data === undefined ? message.replace(/\.$/, '') : `${message} ${JSON.stringify(data).slice(0, 1000)}`;
}

/** The handshake has its own short timeout, because a program that waits for a person at its terminal never answers. */
async function greet(agent: acp.ClientContext): Promise<acp.InitializeResponse> {
  const greeting = await new Promise<acp.InitializeResponse>((resolve, reject) => {
    const silent = new Refusal(`did not answer ACP's greeting within ${handshakeMs / 1000} s. ${acpModeHint}`);
    const timer = setTimeout(reject, handshakeMs, silent);
    agent
      .request(acp.methods.agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} })
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
  const { protocolVersion } = greeting;
  if (protocolVersion === acp.PROTOCOL_VERSION) return greeting;
  throw new Refusal(`speaks version ${protocolVersion} of ACP, and Runchart speaks version ${acp.PROTOCOL_VERSION}`);
}
