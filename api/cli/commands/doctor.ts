// Checks that this machine has what the project's pipelines need.
import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { dirname, isAbsolute, resolve } from 'node:path';
import { promisify } from 'node:util';
import { tryHandshake } from '../../../bodies/agents/handshake.ts';
import { secretsOf } from '../../../bodies/agents/secrets.ts';
import { findProgram } from '../../../bodies/sandbox/files/programs.ts';
import { probeSandbox } from '../../../bodies/sandbox/probe.ts';
import { messageOf } from '../../../machines/errors.ts';
import { firstSecretOf, folderSecrets, type SecretSource } from '../../../runtime/contract/secrets.ts';
import type { Agent } from '../../agents.ts';
import { connected } from '../connection/connection.ts';
import { everyItem } from '../every-item.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { oneLine, paint, print, printJson } from '../print/terminal.ts';

interface Finding {
  subject: string;
  /** A `warning` is something that only some pipelines need, or that the user should know. */
  status: 'ok' | 'warning' | 'failed';
  text: string;
}

const marks = { ok: paint('green', '✓'), warning: paint('yellow', '!'), failed: paint('red', '✗') };

export async function doctor(invocation: Invocation): Promise<number> {
  const findings: Finding[] = [];
  for await (const finding of examine(invocation)) {
    findings.push(finding);
    if (!invocation.json) print(marks[finding.status], ` ${oneLine(finding.subject)}: ${finding.text}`);
  }
  if (invocation.json) printJson({ items: findings });
  return findings.some(({ status }) => status === 'failed') ? ExitCode.failed : ExitCode.ok;
}

async function* examine(invocation: Invocation): AsyncIterable<Finding> {
  const { url, engine, project } = invocation.settings;
  let agents: Agent[] = [];
  yield await attempt(url ? 'Server' : 'Database', async () => {
    agents = await connected(invocation, 'brief', (connection) =>
      connection.repeatable((workspace) => everyItem((query) => workspace.listAgents(query))),
    );
    return url ? 'it answers' : engine.databaseUrl ? 'PostgreSQL answers' : `embedded, in ${engine.home}`;
  });
  if (url) {
    const text = 'they run on the server. To check git, the sandbox and agents, run this there without RUNCHART_URL';
    yield { subject: 'Steps', status: 'warning', text };
    return;
  }
  yield await attempt('Git', gitVersion);
  const sandbox = await probeSandbox();
  yield sandbox.available
    ? { subject: 'Sandbox', status: 'ok', text: `${sandbox.program} can make one` }
    : {
        subject: 'Sandbox',
        status: 'warning',
        text: `steps that need one will fail, since ${sandbox.problem}. ${sandbox.remedy}`,
      };

  const secret = firstSecretOf(engine.secrets ? [folderSecrets(engine.secrets.dir)] : []);
  for (const agent of agents) {
    yield await attempt(`Agent "${agent.id}"`, () => checkAgent(agent, secret, sandbox.available));
    yield* relativeArguments(agent, project ? dirname(project.file) : '.');
  }
  const unconfined = agents.filter(({ harness }) => 'command' in harness && !needsSandbox(harness));
  if (unconfined.length > 0) {
    const names = unconfined.map(({ id }) => oneLine(id)).join(', ');
    const text = `outside a sandbox, an agent can use your files and inherits GITHUB_TOKEN and DATABASE_URL. These run so unless a step asks for one: ${names}. Set "sandbox: true" on their harnesses`;
    yield { subject: 'Credentials', status: 'warning', text };
  }
}

/** Arguments are passed unchanged, so the program looks for such a file in the step's folder and not in the project. */
async function* relativeArguments({ id, harness }: Agent, folder: string): AsyncIterable<Finding> {
  for (const argument of 'command' in harness ? harness.command.slice(1) : []) {
    const path = resolve(folder, argument);
    if (isAbsolute(argument) || !(await stat(path).catch(() => undefined))?.isFile()) continue;
    const text = `the argument ${oneLine(argument)} is a file in the project, but the program runs in the step's folder and may not find it there. Write its full path, ${oneLine(path)}`;
    yield { subject: `Agent "${id}"`, status: 'warning', text };
  }
}

function needsSandbox(harness: Agent['harness']): boolean {
  return 'sandbox' in harness && Boolean(harness.sandbox) && harness.sandbox !== 'auto';
}

function attempt(subject: string, check: () => Promise<string>): Promise<Finding> {
  return check().then(
    (text) => ({ subject, status: 'ok', text }),
    (error) => ({ subject, status: 'failed', text: messageOf(error) }),
  );
}

async function gitVersion(): Promise<string> {
  if (!findProgram('git')) throw new Error('it is not on the PATH. Install it, for example with "apt-get install git"');
  return (await promisify(execFile)('git', ['--version'])).stdout.trim();
}

/** No model is asked, so this costs nothing, and cannot tell whether a key is valid. */
async function checkAgent({ id, harness }: Agent, secret: SecretSource, hasSandbox: boolean): Promise<string> {
  if (!hasSandbox && needsSandbox(harness)) throw new Error('it needs the sandbox, which cannot be made here');
  if (harness.type === 'external') return 'it is external, and claims its tasks by itself';
  if (harness.type === 'acp') return `${await tryHandshake(id, harness, secret)} opens a session. No model was asked`;
  secretsOf(harness, secret);
  if (harness.type === 'model') return 'its secrets are set. No model was asked';
  const [program = ''] = harness.command;
  // A relative path is looked up in the step's folder, which is not known here.
  if (/^[^/]+\//.test(program)) return `its secrets are set. ${program} is looked up when a step runs`;
  if (!findProgram(program, harness.env?.PATH?.toString()))
    throw new Error(`${program} was not found. Install it, or give its full path`);
  return `${program} is installed. It was not started`;
}
