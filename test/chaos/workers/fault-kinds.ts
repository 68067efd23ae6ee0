// The kinds of fault in the phase with workers. Only one that ends a worker, or silences it for longer than its timeout,
// may interrupt a step.
import type { ChildProcess } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TemporalServer } from '../../workers/programs.ts';
import type { Cluster } from '../cluster.ts';
import type { FaultKind, Strike } from '../fault-kinds.ts';
import type { Fleet } from './fleet.ts';

export interface System {
  /** This holds Temporal's data. */
  folder: string;
  cluster: Cluster;
  fleet: Fleet;
  temporal: TemporalServer;
  leaseMs: number;
  workerTimeoutMs: number;
}

/** A worker is left alone for this long after a freeze, or one freeze after another would add up to a long silence. */
const REST_MS = 2000;

type Harm = Pick<Strike, 'harm' | 'recover'>;

const onEachWorker =
  (strike: (system: System, seat: number) => Harm, part = 'worker') =>
  (system: System): Strike[] =>
    Array.from({ length: system.fleet.size }, (_, seat) => ({
      target: `${part} ${seat}`,
      process: system.fleet.at(seat).name,
      ...strike(system, seat),
    }));

/** One node is hit at a time, so the other can take its runs over. */
const onEachNode =
  (strike: (system: System, seat: number) => Harm) =>
  (system: System): Strike[] =>
    Array.from({ length: system.cluster.size }, (_, seat) => ({ target: 'nodes', ...strike(system, seat) }));

const freezing = (child: ChildProcess, msOf: (size: number) => number): Harm => ({
  async harm(size) {
    child.kill('SIGSTOP');
    await sleep(msOf(size));
  },
  async recover() {
    child.kill('SIGCONT');
    await sleep(REST_MS);
  },
});

const restarting = (signal: 'SIGKILL' | 'SIGTERM', keeps: 'home' | 'name' | 'nothing') =>
  onEachWorker(({ fleet }, seat) => {
    const worker = fleet.at(seat);
    return {
      harm: () => fleet.end(worker, signal),
      recover() {
        if (keeps === 'name') rmSync(join(worker.folder, 'home/pipelines'), { recursive: true, maxRetries: 5 });
        return fleet.fill(seat, keeps === 'nothing' ? undefined : worker.name);
      },
    };
  });

const restartingTemporal =
  ({ keepsData }: { keepsData: boolean }) =>
  ({ temporal, folder, workerTimeoutMs }: System): Strike[] => [
    {
      target: 'temporal',
      async harm(size) {
        await temporal.kill();
        const files = keepsData ? [] : readdirSync(folder).filter((name) => name.startsWith('temporal.db'));
        for (const name of files) rmSync(join(folder, name));
        await sleep(workerTimeoutMs * size ** 2);
        await temporal.start();
      },
      recover: () => sleep(workerTimeoutMs),
    },
  ];

/** The weights are percentages. A round with fewer faults than there are kinds takes the first ones. */
export const faultKinds: FaultKind<System>[] = [
  { name: 'replace', weight: 2, strikes: restarting('SIGKILL', 'nothing') },
  { name: 'kill', weight: 3, strikes: restarting('SIGKILL', 'home') },
  {
    name: 'short freeze',
    weight: 45,
    excusesNothing: true,
    strikes: onEachWorker(({ fleet, workerTimeoutMs }, seat) =>
      freezing(fleet.at(seat).program.child, (size) => 200 + (workerTimeoutMs / 2) * size ** 3),
    ),
  },
  {
    name: 'lost replies',
    weight: 35,
    excusesNothing: true,
    strikes: onEachWorker(
      ({ fleet }, seat) => ({ harm: (size) => fleet.balancerOf(seat).dropReplies(300 + 1500 * size) }),
      'network',
    ),
  },
  {
    name: 'kill node',
    weight: 1,
    excusesNothing: true,
    strikes: onEachNode(({ cluster }, seat) => ({
      harm: () => cluster.end(cluster.at(seat), 'SIGKILL'),
      recover: () => cluster.fill(seat),
    })),
  },
  {
    name: 'freeze node',
    weight: 5,
    excusesNothing: true,
    strikes: onEachNode(({ cluster, leaseMs }, seat) =>
      freezing(cluster.at(seat).child, (size) => leaseMs * (1 + size)),
    ),
  },
  {
    name: 'long freeze',
    weight: 4,
    strikes: onEachWorker(({ fleet, workerTimeoutMs }, seat) =>
      freezing(fleet.at(seat).program.child, (size) => workerTimeoutMs * (1.2 + size / 2)),
    ),
  },
  { name: 'terminate', weight: 2, strikes: restarting('SIGTERM', 'home') },
  // The worker comes back under its name without its runs' folders, as a machine does that is reset to an image.
  { name: 'wipe', weight: 1, strikes: restarting('SIGKILL', 'name') },
  { name: 'restart Temporal', weight: 1, excusesNothing: true, strikes: restartingTemporal({ keepsData: true }) },
  { name: 'reset Temporal', weight: 1, excusesNothing: true, strikes: restartingTemporal({ keepsData: false }) },
];
