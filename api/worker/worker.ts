import { mkdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { lockHome } from '../../db/drivers/home-lock.ts';
import { RunchartError } from '../../machines/errors.ts';
import { version, type Welcome } from '../../runtime/remote/protocol.ts';
import { connectionSettings, requireTemporalPackages } from '../../runtime/remote/temporal-settings.ts';
import type { EngineOptions } from '../engine.ts';
import type { ServerAddress } from '../http/transport.ts';
import { readWorkerOptions } from '../library/options.ts';
import { openWorkerBodies } from './bodies.ts';
import { Capacity } from './capacity.ts';
import { workerIdOf } from './identity.ts';
import { Server } from './server.ts';
import type { WorkerParts } from './worker-call.ts';

/** Temporal's worker waits for its polls as it closes, which takes long if Temporal is down. */
const closeTimeoutMs = 5000;

export interface WorkerOptions {
  server: ServerAddress;
  /** The default is the token's own workspace. */
  workspace?: string;
  queues: string[];
  concurrency: number;
  /** A worker uses the home, the bodies, the agents, the secrets and `temporal` of these. */
  engine: EngineOptions;
  logger: Logger;
  /** When this aborts the worker takes no more steps, and lets those that execute go on for `drainMs`. */
  signal: AbortSignal;
  drainMs: number;
  onReady(id: string): void;
}

/** Executes steps until it is told to stop. It rejects if the server or Temporal turns it away. */
export async function runWorker(options: WorkerOptions): Promise<void> {
  const { queues, logger, signal } = options;
  requireTemporalPackages(['client', 'worker', 'activity', 'envconfig']);
  const { home, bodies: ownBodies, temporal: given, ...settings } = readWorkerOptions(options.engine);
  await mkdir(home, { recursive: true, mode: 0o700 });
  const server = new Server(options.server, options.workspace, logger);
  const cleanups: (() => Promise<unknown>)[] = [() => server.close()];
  try {
    const {
      workspace,
      limits,
      temporal: ofServer,
    } = await server.postUntilAnswered<Welcome>('hello', { version, queues }, signal);
    cleanups.push(
      await lockHome(home).catch((cause) => {
        throw cause?.code !== 'home-locked'
          ? cause
          : new RunchartError(
              'home-locked',
              `Another process uses ${home}. Give each worker a RUNCHART_HOME of its own`,
              { cause },
            );
      }),
    );
    const temporal = await connectionSettings(given ?? {}, ofServer);
    if (temporal.namespace !== ofServer.namespace) {
      throw new RunchartError(
        'not-configured',
        `The server uses Temporal's namespace "${ofServer.namespace}", and this worker "${temporal.namespace}"`,
      );
    }
    const [{ WorkerCalls }, { startPollers }] = await Promise.all([import('./calls.ts'), import('./pollers.ts')]);
    const id = await workerIdOf(home);
    const capacity = new Capacity(options.concurrency);
    const calls = new WorkerCalls(() => parts, capacity);
    const standard = await openWorkerBodies({
      ...settings,
      home,
      logger,
      limits,
      server: {
        workspace,
        ask: (call, method, args) => calls.ask(call, method, args),
        endOfRun: (runId) => server.post('run-end', { runId }),
      },
    });
    cleanups.push(() => standard.close());
    const rejected = new AbortController();
    const parts: WorkerParts = {
      ...settings,
      ...{ id, home, server, logger },
      startedIn: process.cwd(),
      bodies: new Map([...standard.bodies, ...ownBodies]),
      onRejected: (error) => rejected.abort(error),
    };
    const pollers = await startPollers({ temporal, workspace, id, queues, calls, capacity, logger, signal });
    cleanups.push(() => Promise.race([pollers.close(), sleep(closeTimeoutMs, undefined, { ref: false })]));
    cleanups.push(() => calls.interrupt());
    pollers.failed.catch(parts.onRejected);
    options.onReady(id);

    await Promise.race([untilAborted(signal), untilAborted(rejected.signal)]);
    logger.info({ drainMs: options.drainMs }, 'Taking no more steps');
    pollers.leaveQueues();
    // A worker that is turned away for its version may still finish the steps that it has.
    const deadline = untilAborted(signal).then(() => sleep(options.drainMs, undefined, { ref: false }));
    await Promise.race([calls.drain(), deadline]);
    rejected.signal.throwIfAborted();
  } finally {
    for (const cleanUp of cleanups.reverse()) await cleanUp();
  }
}

function untilAborted(signal: AbortSignal): Promise<unknown> {
  return signal.aborted ? Promise.resolve() : new Promise((resolve) => signal.addEventListener('abort', resolve));
}
