// Polls Temporal for a worker's calls. This is the only file that loads Temporal's worker, which is a native module.

import { setTimeout as sleep } from 'node:timers/promises';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import type { Logger } from 'pino';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import {
  activityName,
  type CallIds,
  type TemporalConnection,
  taskQueueOf,
  taskQueueOfWorker,
} from '../../runtime/remote/temporal-settings.ts';
import { heartbeatMs, type WorkerCalls } from './calls.ts';
import type { Capacity } from './capacity.ts';

/** A worker must answer on its own queue however busy it is, or it would count as lost. Those calls wait in `Capacity`. */
const maxPinnedCalls = 10_000;

interface PollerOptions {
  temporal: TemporalConnection;
  workspace: string;
  id: string;
  queues: readonly string[];
  calls: WorkerCalls;
  capacity: Capacity;
  logger: Logger;
  signal: AbortSignal;
}

export interface Pollers {
  /** Rejects if Temporal refuses the worker for good, and otherwise never settles. */
  failed: Promise<never>;
  /** Stops polling the shared queues. The calls from there that are in progress move to the worker's own queue. */
  leaveQueues(): void;
  close(): Promise<void>;
}

/** Resolves once Temporal is reached, and waits for that until `signal` aborts. */
export async function startPollers(options: PollerOptions): Promise<Pollers> {
  const { temporal, workspace, id, queues, calls, capacity, logger } = options;
  Runtime.install({
    logger: new DefaultLogger('WARN', ({ message, meta }) => {
      // Runchart has no workflows, so their absence is no news.
      if (!message.startsWith('No workflows registered')) logger.warn({ temporal: meta }, message);
    }),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    workerHeartbeatInterval: '5 seconds',
    shutdownSignals: [],
  });
  const connection = await connect(options);
  const ownQueue = taskQueueOfWorker(workspace, id);
  const create = (taskQueue: string, slots: Partial<WorkerOptions>): Promise<Worker> =>
    Worker.create({
      connection,
      namespace: temporal.namespace,
      identity: id,
      taskQueue,
      activities: { [activityName]: (ids: CallIds) => calls.watch(ids, taskQueue === ownQueue) },
      maxHeartbeatThrottleInterval: heartbeatMs,
      ...slots,
    });
  const unused = { type: 'fixed-size', numSlots: 2 } as const;
  const own = await create(ownQueue, {
    maxConcurrentActivityTaskExecutions: maxPinnedCalls,
    maxConcurrentActivityTaskPolls: 2,
  });
  const shared: Worker[] = [];
  for (const taskQueue of queues.map((queue) => taskQueueOf(workspace, queue))) {
    const tuner = {
      activityTaskSlotSupplier: capacity.supplierFor(taskQueue),
      workflowTaskSlotSupplier: unused,
      localActivityTaskSlotSupplier: unused,
      nexusTaskSlotSupplier: unused,
    };
    shared.push(await create(taskQueue, { tuner }));
  }
  const running = [own, ...shared].map((worker) => worker.run());
  const stop = (workers: Worker[]): void => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  return {
    failed: Promise.all(running).then(() => new Promise<never>(() => {})),
    leaveQueues: () => stop(shared),
    async close() {
      stop([own, ...shared]);
      await Promise.allSettled(running);
      await connection.close();
    },
  };
}

async function connect({ temporal, logger, signal }: PollerOptions): Promise<NativeConnection> {
  for (let tries = 0; ; tries++) {
    try {
      return await NativeConnection.connect(temporal.connection);
    } catch (error) {
      // The native client gives gRPC's UNAUTHENTICATED and PERMISSION_DENIED only in these words.
      if (/does not have (valid authentication|permission)/.test(messageOf(error))) {
        const message = `Temporal at ${temporal.connection.address} refuses this worker. Check TEMPORAL_API_KEY`;
        throw new RunchartError('not-configured', `${message}. ${messageOf(error)}`, { cause: error });
      }
      if (tries % 30 === 0)
        logger.warn(
          `Temporal at ${temporal.connection.address} cannot be reached, and is tried again. ${messageOf(error)}`,
        );
      await sleep(1000, undefined, { signal });
    }
  }
}
