import type { Client } from '@temporalio/client';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import {
  activityIdOf,
  activityName,
  type CallIds,
  connectionSettings,
  type TemporalAddress,
  type TemporalSettings,
  taskQueueOf,
  taskQueueOfWorker,
} from './temporal-settings.ts';

const requestTimeoutMs = 10_000;
/** A worker tells Temporal of itself every five seconds. */
const maxHeartbeatAgeMs = 20_000;
/** This finds the words of OpenSSL or of Node in gRPC's text about a failed handshake. */
const tlsProblemPattern = /(?:SSL routines:\w*:|Last error: (?:Error[^:]*: )?(?=[^:(]*certificate))([^:(.]+)/;

/** This says where a call is sent: to one worker, or else to any of the queue. */
export interface Destination {
  workspace: string;
  queue: string;
  worker?: string;
}

export interface QueueState {
  name: string;
  /** This many steps wait for any worker of the queue. Temporal's count is approximate. */
  backlog: number;
  workers: { id: string; lastSeenAt: string }[];
}

/** The node's connection to Temporal. A call is a standalone activity there, whose result and failure mean nothing. */
export class Temporal {
  readonly #settings: TemporalSettings;
  #connected: Promise<{ client: Client; address: TemporalAddress }> | undefined;

  constructor(settings: TemporalSettings) {
    this.#settings = settings;
  }

  async address(): Promise<TemporalAddress> {
    return (await this.#connect()).address;
  }

  /**
   * Starts a call's activity, or attaches to the one that another node started, and resolves when that has ended. It
   * gives `unanswered` only if the worker never took the activity although Temporal was up for all of its time,
   * and the worker has sent Temporal no heartbeat of its own meanwhile.
   */
  async deliver(
    ids: CallIds,
    to: Destination,
    signal: AbortSignal,
    onStarted: () => void,
  ): Promise<'ended' | 'unanswered'> {
    const { ActivityExecutionFailedError, TimeoutFailure } = await import('@temporalio/client');
    const { client } = await this.#connect();
    // A missed heartbeat only raises the suspicion, since a restart of Temporal causes one too. The worker then has the
    // whole of its timeout to answer on its own queue, as it has for any call that is pinned to it.
    const answerTimeoutMs = this.#settings.workerTimeoutMs;
    const heartbeatTimeout = Math.round(answerTimeoutMs / 3);
    signal.throwIfAborted();
    const handle = await client.withDeadline(Date.now() + requestTimeoutMs, () =>
      client.activity.start(activityName, {
        id: activityIdOf(ids),
        args: [ids],
        taskQueue: to.worker ? taskQueueOfWorker(to.workspace, to.worker) : taskQueueOf(to.workspace, to.queue),
        heartbeatTimeout,
        scheduleToStartTimeout: to.worker ? answerTimeoutMs : undefined,
        // Temporal demands a limit. The step's own is in the chart.
        startToCloseTimeout: '365 days',
        // The journal says whether a call has begun, so only the node can decide where it goes next.
        retry: { maximumAttempts: 1 },
        idConflictPolicy: 'USE_EXISTING',
        idReusePolicy: 'ALLOW_DUPLICATE',
      }),
    );
    const startedAt = performance.now();
    onStarted();
    try {
      await client.withAbortSignal(signal, () => handle.result());
      return 'ended';
    } catch (error) {
      if (!(error instanceof ActivityExecutionFailedError)) throw error;
      const wasNotTaken = error.cause instanceof TimeoutFailure && error.cause.timeoutType === 'SCHEDULE_TO_START';
      const waitedMs = performance.now() - startedAt;
      if (!wasNotTaken || !to.worker || waitedMs < 0.8 * answerTimeoutMs) return 'ended';
      // A busy Temporal may fail to hand a call to a worker that is well.
      const ownQueue = taskQueueOfWorker(to.workspace, to.worker);
      const heartbeats = await client
        .withDeadline(Date.now() + requestTimeoutMs, () => listHeartbeats(client, 0.8 * answerTimeoutMs))
        .catch((refusal) => {
          // If Temporal never lists its workers, to wait for that would leave a dead worker's steps waiting for ever.
          if (lastingRefusals.includes(refusal?.code)) return [];
          throw refusal;
        });
      return heartbeats.some(({ taskQueue }) => taskQueue === ownQueue) ? 'ended' : 'unanswered';
    }
  }

  /** Tells the call's worker to look whether the call is still its own. */
  async cancel(ids: CallIds): Promise<void> {
    const { client } = await this.#connect();
    await client.withDeadline(Date.now() + requestTimeoutMs, () =>
      client.activity.getHandle(activityIdOf(ids)).cancel('The step no longer waits for this call'),
    );
  }

  /** Describes these queues, and any other of the workspace that has a worker. */
  async describeQueues(workspace: string, names: readonly string[]): Promise<QueueState[]> {
    const { client, address } = await this.#connect();
    try {
      return await client.withDeadline(Date.now() + requestTimeoutMs, async () => {
        const workers = await listWorkers(client, workspace);
        const states: QueueState[] = [];
        for (const name of [...new Set([...names, ...workers.keys()])].sort()) {
          const { stats } = await client.workflowService.describeTaskQueue({
            namespace: address.namespace,
            taskQueue: { name: taskQueueOf(workspace, name) },
            taskQueueType: activityQueueType,
            reportStats: true,
          });
          states.push({ name, backlog: Number(stats?.approximateBacklogCount ?? 0), workers: workers.get(name) ?? [] });
        }
        return states;
      });
    } catch (cause) {
      throw new RunchartError('temporal-unavailable', await this.explain(cause), { cause });
    }
  }

  async explain(error: unknown): Promise<string> {
    if (error instanceof RunchartError) return error.message;
    const { address = '' } = await this.address().catch(() => this.#settings);
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    // gRPC's texts hold times and retry counts, which would make each failure look like a new reason.
    const isDown = /^(14 UNAVAILABLE|4 DEADLINE_EXCEEDED)/.test(messageOf(cause));
    if (!isDown) return `Temporal at ${address} refuses it: ${messageOf(cause).slice(0, 300)}`;
    const [, tlsProblem] = tlsProblemPattern.exec(messageOf(cause)) ?? [];
    return `Temporal at ${address} cannot be reached${tlsProblem ? ` over TLS: ${tlsProblem.trim()}` : ''}`;
  }

  async close(): Promise<void> {
    const connected = await this.#connected?.catch(() => undefined);
    await connected?.client.connection.close();
  }

  #connect(): Promise<{ client: Client; address: TemporalAddress }> {
    this.#connected ??= Promise.all([import('@temporalio/client'), connectionSettings(this.#settings)]).then(
      ([{ Client, Connection }, { connection: options, namespace }]) => {
        // The client's own retries would hide that Temporal was away, which `deliver` must know.
        const channelArgs = { 'grpc.max_reconnect_backoff_ms': 2000 };
        const connection = Connection.lazy({ ...options, interceptors: [], channelArgs });
        return { client: new Client({ connection, namespace }), address: { address: options.address, namespace } };
      },
      (error) => {
        // A certificate's file may be there by the next try.
        this.#connected = undefined;
        throw error;
      },
    );
    return this.#connected;
  }
}

/** These are TASK_QUEUE_TYPE_ACTIVITY and WORKER_STATUS_RUNNING in Temporal's API. */
const activityQueueType = 2;
const runningStatus = 1;
/** These are gRPC's PERMISSION_DENIED and UNIMPLEMENTED. */
const lastingRefusals: readonly number[] = [7, 12];

interface Heartbeat {
  id: string;
  taskQueue: string;
  seenAt: number;
}

/** Lists the latest heartbeat of each running worker on each task queue, unless it is older than this. */
async function listHeartbeats(client: Client, maxAgeMs: number): Promise<Heartbeat[]> {
  const oldest = Date.now() - maxAgeMs;
  const heartbeats: Heartbeat[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.listWorkers({ namespace: client.options.namespace, nextPageToken });
    for (const { workerHeartbeat } of page.workersInfo) {
      const { taskQueue, workerIdentity: id, heartbeatTime, status } = workerHeartbeat ?? {};
      const seenAt = Number(heartbeatTime?.seconds) * 1000;
      if (id && taskQueue && status === runningStatus && seenAt >= oldest) heartbeats.push({ id, taskQueue, seenAt });
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
  return heartbeats;
}

async function listWorkers(client: Client, workspace: string): Promise<Map<string, QueueState['workers']>> {
  const prefix = taskQueueOf(workspace, '');
  const byQueue = new Map<string, QueueState['workers']>();
  for (const { id, taskQueue, seenAt } of await listHeartbeats(client, maxHeartbeatAgeMs)) {
    if (!taskQueue.startsWith(prefix)) continue;
    const queue = taskQueue.slice(prefix.length);
    const others = byQueue.get(queue)?.filter((each) => each.id !== id) ?? [];
    byQueue.set(queue, [...others, { id, lastSeenAt: new Date(seenAt).toISOString() }]);
  }
  return byQueue;
}
