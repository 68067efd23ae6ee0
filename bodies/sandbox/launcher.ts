// The launcher is the first program in a sandbox. It tells the engine that the sandbox stands, and then becomes the
// step's program. Without that word, bubblewrap's own failure would look like a program that exited with code 1.
import { parseHost } from '../../machines/template/sandbox.ts';
import { findProgram } from './files/programs.ts';
import { bridgeProgram } from './network/bridge.ts';
import { gatewaySocket, isLoopback } from './network/gateway.ts';

/** The parts of a sandbox's private folder appear under this path. */
export const privatePath = '/run/runchart';
/** Bubblewrap reads its arguments from the first of these, and the launcher reports on the second. */
export const [argumentsDescriptor, statusDescriptor] = [3, 4];

const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** Returns the command that runs the words after it. `hosts` is undefined for a sandbox that has no proxy. */
export function launcherCommand(hosts: readonly string[] | undefined): string[] {
  const script = [
    'type -P -- "$1" >/dev/null || { echo "$1 is not on the PATH, or is hidden. List it under sandbox.read" >&2; exit 1; }',
    ...(hosts ? startBridge(hosts) : []),
    `echo started >&${statusDescriptor}`,
    `exec -- "$@" ${statusDescriptor}>&-`,
  ];
  // With -p, bash reads no start-up file and takes no options from the step's environment.
  return [findProgram('bash') ?? 'bash', '--norc', '-p', '-c', script.join('\n'), 'sandbox'];
}

function startBridge(hosts: readonly string[]): string[] {
  const forwarded = hosts.flatMap((host) => {
    const { name = '', port } = parseHost(host) ?? {};
    return port && isLoopback(name) ? `${name}:${port}` : [];
  });
  const bridge = [process.execPath, '--eval', bridgeProgram, `${privatePath}/${gatewaySocket}`, ...forwarded];
  const variables = ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy'];
  return [
    // The bridge gets an empty environment, so that the step's NODE_OPTIONS do not apply to it.
    `__runchart_port=$(exec -c ${bridge.map(quote).join(' ')} <&${statusDescriptor} &)`,
    '[[ $__runchart_port ]] || { echo "its proxy did not start" >&2; exit 1; }',
    `export NODE_USE_ENV_PROXY=1 ${variables.map((name) => `${name}=http://127.0.0.1:$__runchart_port`).join(' ')}`,
  ];
}
