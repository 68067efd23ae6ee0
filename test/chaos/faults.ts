import { setTimeout as sleep } from 'node:timers/promises';
import type { PostgresServer } from '../support/postgres.ts';
import { now } from './clock.js';
import type { Cluster } from './cluster.ts';
import type { Fault } from './evidence.ts';
import type { Random } from './random.ts';

interface SaboteurOptions {
  cluster: Cluster;
  /** Absent for the embedded database. */
  server?: PostgresServer;
  leaseMs: number;
  random: Random;
  /** Where each fault is written down. */
  faults: Fault[];
}

/** Faults on different targets overlap. A target recovers from one before it gets the next. */
export function createSaboteur({ cluster, server, leaseMs, random, faults }: SaboteurOptions) {
  const nextKind = random.dealer<Fault['kind']>(
    server ? ['kill', 'kill', 'terminate', 'freeze', 'freeze', 'crash'] : ['kill'],
  );
  const nextSeat = random.dealer([...Array(cluster.size).keys()]);
  const recoveries = new Map<number | 'database', Promise<void>>();

  async function during(fault: Pick<Fault, 'kind' | 'process'>, harm: () => Promise<unknown>) {
    const entry = { ...fault, from: now(), to: Number.POSITIVE_INFINITY };
    faults.push(entry);
    await harm();
    entry.to = now();
  }

  async function hitNode(kind: Fault['kind'], seat: number, length: number) {
    const node = cluster.at(seat);
    const fault = { kind, process: node.name };
    if (kind === 'freeze') {
      await during(fault, async () => {
        node.child.kill('SIGSTOP');
        await sleep(leaseMs * (1.2 + length));
      });
      node.child.kill('SIGCONT');
    } else {
      await during(fault, () => cluster.end(node, kind === 'kill' ? 'SIGKILL' : 'SIGTERM'));
      await cluster.fill(seat);
    }
  }

  /** Some outages are shorter than a lease, and some longer. */
  const hitDatabase = (database: PostgresServer, length: number) =>
    during({ kind: 'crash' }, async () => {
      await database.crash();
      await sleep(leaseMs * length ** 2);
      await database.start();
    });

  /** Waits until the next fault's target has recovered, and gives the function that strikes it. */
  async function aim() {
    const kind = nextKind();
    const target = kind === 'crash' ? 'database' : nextSeat();
    const length = random.fraction();
    await recoveries.get(target);
    return () => {
      const recovery = target === 'database' ? hitDatabase(server, length) : hitNode(kind, target, length);
      // A failure is raised when the recovery is next awaited.
      recovery.catch(() => {});
      recoveries.set(target, recovery);
    };
  }

  return { aim, recovered: () => Promise.all(recoveries.values()) };
}
