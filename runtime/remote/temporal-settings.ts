// How a node or a worker reaches Temporal, and what the two agree on there. Nothing here loads Temporal's packages
// before they are needed.

import { createRequire } from 'node:module';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { z } from 'zod';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import { duration } from '../../machines/template/duration.ts';
import type { CallAddress } from '../core/messages.ts';

export const temporalSchema = z.strictObject({
  address: z
    .string()
    .regex(/^[^\s/]+$/, 'Expected a host and a port, such as 127.0.0.1:7233')
    .optional()
    .describe("Temporal's host and port. Default: TEMPORAL_ADDRESS, or localhost:7233."),
  namespace: z
    .string()
    .min(1)
    .optional()
    .describe('The namespace in Temporal. Default: TEMPORAL_NAMESPACE, or "default".'),
  // After an outage of Temporal, a worker may take twelve seconds to poll again.
  workerTimeoutMs: duration(
    z.int().min(15_000, 'must be at least 15s, or healthy workers would count as lost').max(3_600_000),
  )
    .default(30_000)
    .describe('A worker that is silent for this long counts as lost. At least 15s. Default: 30s.'),
});

export type TemporalSettings = z.output<typeof temporalSchema>;

/** This is the name of the only activity, and `CallIds` its argument. Temporal sees nothing else of a run. */
export const activityName = 'executeCall';

export interface CallIds extends CallAddress {
  runId: string;
}

export function activityIdOf({ runId, frame, step, call }: CallIds): string {
  return `${runId}/${frame}/${step}/${call}`;
}

/** Tokens belong to one workspace, so each workspace has queues of its own. */
export function taskQueueOf(workspace: string, queue: string): string {
  return `runchart/${workspace}/queues/${queue}`;
}

/** Each worker also polls a task queue of its own, for the calls that no other may execute. */
export function taskQueueOfWorker(workspace: string, worker: string): string {
  return `runchart/${workspace}/workers/${worker}`;
}

/** Throws `not-configured` unless these optional packages are installed. */
export function requireTemporalPackages(names: readonly string[]): void {
  const packages = names.map((name) => `@temporalio/${name}`);
  try {
    for (const name of packages) createRequire(import.meta.url).resolve(name);
  } catch (cause) {
    const message = `Workers need Temporal's packages. Install them beside Runchart: npm install ${packages.join(' ')}`;
    throw new RunchartError('not-configured', message, { cause });
  }
}

export interface TemporalAddress {
  address: string;
  namespace: string;
}

export interface TemporalConnection {
  connection: NativeConnectionOptions & { address: string };
  namespace: string;
}

/** Reads TLS and an API key from Temporal's own variables and profile. What `given` has wins over them. */
export async function connectionSettings(
  given: Partial<TemporalAddress>,
  defaults: TemporalAddress = { address: 'localhost:7233', namespace: 'default' },
): Promise<TemporalConnection> {
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  try {
    const { connectionOptions, namespace } = loadClientConnectConfig();
    return {
      connection: { ...connectionOptions, address: given.address ?? connectionOptions.address ?? defaults.address },
      namespace: given.namespace ?? namespace ?? defaults.namespace,
    };
  } catch (cause) {
    const message = `The TEMPORAL_* variables or Temporal's profile cannot be used: ${messageOf(cause)}`;
    throw new RunchartError('not-configured', message, { cause });
  }
}
