import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../machines/errors.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { lstatOf, realPathOf } from '../../runtime/contract/paths.ts';
import { type ProcessEnd, type ProcessRequest, runProcess } from '../shell/process/run-process.ts';
import { type Layout, layOut } from './files/layout.ts';
import { type Mount, mountArguments } from './files/mounts.ts';
import { isolationArguments } from './files/system.ts';
import { userConfigFor } from './git/user-config.ts';
import { argumentsDescriptor, launcherCommand, privatePath } from './launcher.ts';
import { gatewaySocket, openGateway } from './network/gateway.ts';
import type { Sandbox } from './policy.ts';
import { closePrivateFolder, openPrivateFolder, recoverSandboxes } from './private-folder.ts';

type Step = Pick<BodyContext, 'home' | 'secretsDir' | 'log' | 'warn'>;

/** The sandbox could not be set up, so its program never started. */
export class SandboxError extends Error {
  override readonly name = 'SandboxError';

  constructor(reason: string) {
    super(`The sandbox could not be set up: ${reason}`);
  }
}

const privateHome = `${privatePath}/home`;
const maxReasonLength = 1000;
const maxRemovalsNamed = 10;

/** Runs a step's program as `runProcess` does, inside the sandbox if there is one. */
export async function runStepProcess(
  step: Step,
  sandbox: Sandbox | undefined,
  request: ProcessRequest,
): Promise<ProcessEnd> {
  await recoverSandboxes(step.home);
  if (!sandbox) return runProcess(request);
  const layout = await layOut(sandbox, request, step.home, step.secretsDir).catch((error) => {
    throw new SandboxError(messageOf(error));
  });
  const canWrite = !sandbox.isReadOnly || Boolean(sandbox.write?.length);
  const folder = openPrivateFolder(step.home, canWrite ? layout.git : undefined);
  let closeGateway: (() => Promise<void>) | undefined;
  try {
    writeFileSync(join(folder, 'home/.gitconfig'), await userConfigFor(layout.git));
    if (sandbox.network) closeGateway = await openGateway(folder, sandbox.network, (line) => step.log(line));
    const mounts = [...privateMounts(folder, sandbox), ...layout.mounts];
    return await runBubblewrap(sandbox, { ...layout, mounts }, request);
  } finally {
    await closeGateway?.();
    warnOfRemovals(step, await closePrivateFolder(folder));
  }
}

async function runBubblewrap(
  sandbox: Sandbox,
  { folder, mounts }: Layout,
  request: ProcessRequest,
): Promise<ProcessEnd> {
  const env = { ...request.env, HOME: privateHome, TMPDIR: '/tmp' };
  // The variables go through a pipe. Every user could read them on the command line, and in bubblewrap's own
  // environment one such as LD_PRELOAD would take effect outside the sandbox.
  const settings = [
    ...isolationArguments(),
    ...mountArguments(mounts),
    ...['--chdir', folder],
    ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
  ];
  if (settings.some((word) => word.includes('\0'))) throw new SandboxError('a path or variable has a NUL character');
  let hasStarted = false;
  let printed = '';
  const command = [...launcherCommand(sandbox.network), request.program, ...request.args];
  const end = await runProcess({
    ...request,
    ...{ program: sandbox.bubblewrap, args: ['--args', `${argumentsDescriptor}`, '--', ...command], cwd: '/', env: {} },
    extraStreams: [
      (stream) => stream.end(`${settings.join('\0')}\0`),
      (stream) =>
        stream.once('data', () => {
          hasStarted = true;
        }),
    ],
    onOutput(text, stream) {
      if (!hasStarted) printed = (printed + text).slice(0, maxReasonLength);
      request.onOutput(text, stream);
    },
  });
  if (!hasStarted) throw new SandboxError(printed.trim() || 'bubblewrap ended before the program started');
  return end;
}

function privateMounts(folder: string, { network, homeFiles = [] }: Sandbox): Mount[] {
  const mounts: Mount[] = [
    { type: 'write', path: '/tmp', source: join(folder, 'tmp') },
    { type: 'write', path: privateHome, source: join(folder, 'home') },
  ];
  if (network)
    mounts.push({ type: 'read', path: join(privatePath, gatewaySocket), source: join(folder, gatewaySocket) });
  for (const { from, name, isShared } of homeFiles) {
    const source = realPathOf(join(from, name));
    if (!source || !lstatOf(source)?.isFile()) continue;
    mkdirSync(dirname(join(folder, 'home', name)), { recursive: true });
    if (isShared) mounts.push({ type: 'write', path: join(privateHome, name), source });
    else copyFileSync(source, join(folder, 'home', name));
  }
  return mounts;
}

function warnOfRemovals(step: Step, removed: string[]): void {
  if (removed.length === 0) return;
  const more = removed.length > maxRemovalsNamed ? `, and ${removed.length - maxRemovalsNamed} more` : '';
  const named = removed.slice(0, maxRemovalsNamed).join(', ');
  step.warn(`A sandboxed step left files or settings that git would obey outside it. Removed: ${named}${more}`);
}
