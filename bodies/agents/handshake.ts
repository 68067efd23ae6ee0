import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../machines/errors.ts';
import { asText } from '../../machines/json.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { Masker } from '../../runtime/contract/masker.ts';
import { environmentSecrets } from '../../runtime/contract/secrets.ts';
import { isWithheld } from '../shell/environment.ts';
import { OutputTail } from '../shell/process/output-tail.ts';
import { runProcess } from '../shell/process/run-process.ts';
import type { Agent } from './definitions.ts';
import { connect } from './harnesses/acp-connection.ts';
import { openSession } from './harnesses/acp-open.ts';
import type { Job } from './harnesses/job.ts';
import { knownAgentOf } from './known/registry.ts';
import { secretsOf } from './secrets.ts';
import { Meter } from './usage.ts';

type AcpHarness = Extract<Agent['harness'], { type: 'acp' }>;

const timeoutMs = 90_000;

/**
 * Starts an ACP agent in an empty folder, outside any sandbox, and opens a session. No prompt is sent, so the check
 * costs nothing, but it cannot tell whether an API key is valid. Returns the name and version that the agent reports,
 * or throws an error with the cause and the end of the agent's stderr.
 */
export async function tryHandshake(id: string, harness: AcpHarness, secret = environmentSecrets): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'runchart-handshake-'));
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(new Error(`opened no session in ${timeoutMs / 1000} s`)), timeoutMs);
  const masker = new Masker();
  let stderr = new OutputTail([]);
  try {
    const secrets = secretsOf(harness, secret);
    for (const [, value] of secrets) masker.add(value);
    stderr = new OutputTail(secrets.map(([, value]) => value));
    const job: Job = {
      assignment: { assignee: id, harness: 'acp', prompt: '', folder, mode: 'review', spaceId: '', conversationId: '' },
      command: harness.command,
      known: knownAgentOf(harness),
      env: Object.fromEntries([
        ...Object.entries(process.env).filter(([name]) => !isWithheld(name)),
        ...Object.entries(harness.env ?? {}).map(([name, value]) => [name, asText(value)]),
        ...secrets,
      ]),
      mcp: { url: '', token: '' },
      log: { print: (text) => stderr.add(text), note: () => {} },
      meter: new Meter(undefined, async () => {}),
      limits: defaultLimits,
      signal: stop.signal,
      answered: new AbortController().signal,
      touch: () => {},
      runProcess,
      fail: (reason) => stop.abort(reason),
    };
    const info = await connect(job, 0, async (connection) => {
      await openSession(job, connection);
      return connection.greeting.agentInfo;
    });
    return info ? `${info.title ?? info.name} ${info.version}` : 'an ACP agent';
  } catch (cause) {
    const tail = stderr.text();
    throw new Error(masker.mask(`The agent "${id}" ${messageOf(cause)}${tail && `. The end of its stderr: ${tail}`}`));
  } finally {
    clearTimeout(timer);
    await rm(folder, { recursive: true, force: true });
  }
}
