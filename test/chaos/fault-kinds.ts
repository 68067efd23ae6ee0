// The kinds of fault. To add one, add an entry: the saboteur and the checker need nothing else.
import { setTimeout as sleep } from 'node:timers/promises';
import { type PostgresServer, query } from '../support/postgres.ts';
import type { SmallDisk } from '../support/small-disk.ts';
import { until } from '../support/until.ts';
import type { Cluster } from './cluster.ts';

/** What faults can strike in one phase. */
export interface System {
  cluster: Cluster;
  leaseMs: number;
  /** Absent for the embedded database. */
  server?: PostgresServer;
  /** The disk that holds the database. Absent where none can be mounted. */
  disk?: SmallDisk;
}

/** One fault that could be caused now. */
export interface Strike {
  /** Faults with the same target take turns, and all others overlap. */
  target: string;
  /** The process that is hit. Absent if all are. */
  process?: string;
  /** Resolves when the harm is over. `size` is a seeded fraction that decides how long or how large it is. */
  harm(size: number): Promise<unknown>;
  /** Resolves when the target can take its next fault. */
  recover?(): unknown;
}

export interface FaultKind<Targets = System> {
  name: string;
  /** Its share of all faults. Those that start a process are rare, because that takes most of the CPU time. */
  weight: number;
  /** No interrupted body and no failed run may be put down to a fault of this kind. */
  excusesNothing?: boolean;
  /** Gives one strike for each possible target, and none if the kind does not apply to this system. */
  strikes(system: Targets): Strike[];
}

const onEachNode = ({ cluster }: System, strike: (seat: number) => Omit<Strike, 'target'>, part = 'process') =>
  Array.from({ length: cluster.size }, (_, seat) => ({
    target: `${part} ${seat}`,
    process: cluster.at(seat).name,
    ...strike(seat),
  }));

/** The embedded database has one node, and no network or lease that a fault could test. */
const onEachServerNode: typeof onEachNode = (system, ...rest) => (system.server ? onEachNode(system, ...rest) : []);

const ending = (cluster: Cluster, signal: 'SIGKILL' | 'SIGTERM') => (seat: number) => ({
  harm: () => cluster.end(cluster.at(seat), signal),
  recover: () => cluster.fill(seat),
});

/** PostgreSQL stops if it cannot write its log, and its supervisor would start it again. */
const answersAgain = (server: PostgresServer) =>
  until(
    async () => {
      if (!server.isRunning) await server.start();
      return query(server.url, 'select').catch(() => undefined);
    },
    { timeoutMs: 120_000 },
  );

const yearMs = 365 * 86_400_000;

/** A round with fewer faults than there are kinds takes the first ones. */
export const faultKinds: FaultKind[] = [
  { name: 'kill', weight: 2, strikes: (system) => onEachNode(system, ending(system.cluster, 'SIGKILL')) },
  {
    name: 'freeze',
    weight: 12,
    strikes: (system) =>
      onEachServerNode(system, (seat) => {
        const { child } = system.cluster.at(seat);
        return {
          async harm(size) {
            child.kill('SIGSTOP');
            await sleep(system.leaseMs * (1 + size));
          },
          recover: () => child.kill('SIGCONT'),
        };
      }),
  },
  {
    // A node's open connections go silent, and new ones work.
    name: 'hang',
    weight: 12,
    strikes: (system) =>
      onEachServerNode(system, (seat) => ({
        async harm() {
          system.cluster.proxyOf(seat).hang();
          await sleep(system.leaseMs);
        },
      })),
  },
  {
    // A node's clock jumps forward or back by between a second and a year, and later jumps again to the right time.
    name: 'skew',
    weight: 20,
    excusesNothing: true,
    strikes: (system) =>
      onEachServerNode(
        system,
        (seat) => {
          const node = system.cluster.at(seat);
          const skewBy = (skewMs: number) => node.child.send({ skewMs }, () => {});
          return {
            async harm(size) {
              skewBy(Math.round((size < 0.5 ? -1000 : 1000) * (yearMs / 1000) ** ((2 * size) % 1)));
              await sleep(1.5 * system.leaseMs);
            },
            recover: () => skewBy(0),
          };
        },
        'clock',
      ),
  },
  {
    // Some outages are shorter than a lease, and some longer.
    name: 'crash',
    weight: 2,
    strikes: ({ server, leaseMs }) => {
      const harm = async (size: number) => {
        await server.crash();
        await sleep(leaseMs * size ** 2);
        await server.start();
      };
      return server ? [{ target: 'database', harm }] : [];
    },
  },
  {
    name: 'full disk',
    weight: 2,
    strikes: ({ server, disk, leaseMs }) => {
      const harm = async (size: number) => {
        disk.fill();
        await sleep(leaseMs * (0.5 + size));
        disk.free();
        if (server) await answersAgain(server);
      };
      // The embedded database cannot start on a full disk, so there this takes turns with the kills.
      return disk ? [{ target: server ? 'database' : 'process 0', harm }] : [];
    },
  },
  { name: 'terminate', weight: 1, strikes: (system) => onEachServerNode(system, ending(system.cluster, 'SIGTERM')) },
  {
    // New connections hang too. In the end all that was sent arrives, late.
    name: 'partition',
    weight: 12,
    strikes: (system) =>
      onEachServerNode(system, (seat) => ({
        async harm(size) {
          system.cluster.proxyOf(seat).hang({ newOnesToo: true });
          await sleep(system.leaseMs * 2.5 * size ** 2);
          system.cluster.proxyOf(seat).resume();
        },
      })),
  },
  {
    // A node's connections close, with whatever was on its way.
    name: 'cut',
    weight: 17,
    strikes: (system) =>
      onEachServerNode(system, (seat) => ({
        async harm(size) {
          system.cluster.proxyOf(seat).hang();
          await sleep(100 * size);
          system.cluster.proxyOf(seat).cut();
        },
      })),
  },
];
