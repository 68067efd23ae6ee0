import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PostgresServer } from '../../support/postgres.ts';
import { until } from '../../support/until.ts';
import { startTemporal } from '../../workers/programs.ts';
import { type Client, createClient } from '../client.ts';
import { now } from '../clock.js';
import { createCluster } from '../cluster.ts';
import type { Fault, Receipt, Stall } from '../evidence.ts';
import { createSaboteur } from '../faults.ts';
import type { Random } from '../random.ts';
import { watchStalls } from '../stalls.js';
import { type Evidence, findScriptProcesses, followRecords } from './evidence.ts';
import { faultKinds } from './fault-kinds.ts';
import { createFleet, type Fleet } from './fleet.ts';
import { templates } from './templates.ts';
import { playUser } from './user.ts';

const NODES = 2;
const LEASE_MS = 6000;
/** With less, a restart of Temporal could cost a worker, which may pause for twelve seconds before it polls again. */
const WORKER_TIMEOUT_MS = 15_000;
/** This many runs are under way while there are faults to come. */
const OPEN_RUNS = 7;
/** The least time from one fault to the next. */
const WAVE_MS = 1200;
/** How long the number of unfinished runs may stand still once the faults are over. */
const STUCK_MS = 120_000;
/** How long the scripts' processes get to go once the last run has ended. */
const LEAVING_MS = 20_000;

interface PhaseOptions {
  build: string;
  folder: string;
  server: PostgresServer;
  faults: number;
  random: Random;
}

async function createWorkerToken(client: Client): Promise<string> {
  for (let tries = 0; ; tries++) {
    const json = { name: `workers-${tries}`, scopes: ['work'], queues: ['a', 'b'] };
    const reply = await client.attempt({ method: 'POST', path: '/v1/tokens', json, expected: [201] });
    if (reply) return reply.body.token;
  }
}

async function readRuns(client: Client): Promise<Evidence['runs']> {
  const runs = [];
  for (const { id } of await client.list()) {
    const { items } = await client.insist({ path: `/v1/runs/${id}/logs?limit=1000`, expected: [200] });
    runs.push({ ...(await client.getRun(id)), log: items.map(({ text }) => text).join('') });
  }
  return runs;
}

/** Runs scripts on workers while it breaks them, Temporal and the nodes, and gathers what happened. */
export async function runWorkersPhase({
  build,
  folder,
  server,
  random,
  faults: count,
}: PhaseOptions): Promise<Evidence> {
  const faults: Fault[] = [];
  const stalls: Stall[] = [];
  const receipts: Receipt[] = [];
  const surprises = new Set<string>();
  const surprise = (text: string) => surprises.add(text);

  mkdirSync(folder);
  const epoch = Date.now() - now();
  const recordsFile = join(folder, 'executions');
  const executions = followRecords(recordsFile, epoch);
  const databaseUrl = await server.createDatabase();
  const temporal = await startTemporal(folder, { isDurable: true });
  process.on('exit', () => void temporal.kill());
  const cluster = createCluster({
    ...{ build, folder, surprise },
    proxies: [],
    size: NODES,
    leaseMs: LEASE_MS,
    home: join(folder, 'home'),
    engine: { databaseUrl, temporal: { address: temporal.address, workerTimeoutMs: WORKER_TIMEOUT_MS } },
    hadOutageSince: () => false,
    // Nothing that happens to a node may interrupt a step on a worker.
    onStall: () => {},
  });
  const over = new AbortController();
  const client = createClient(cluster, over.signal, surprise);
  const nextTemplate = random.fork('templates').dealer(templates);
  const busyUsers = new Set<Receipt>();

  function addUsers() {
    while (busyUsers.size < OPEN_RUNS) {
      const receipt = { key: `user${receipts.length}`, templateId: nextTemplate().id, events: [], answers: [] };
      receipts.push(receipt);
      busyUsers.add(receipt);
      playUser(client, receipt, random.fork(receipt.key), executions)
        .catch((error) => over.signal.aborted || surprise(error.message))
        .finally(() => busyUsers.delete(receipt));
    }
  }

  // A script that is killed never records its end.
  const isExecuting = (name?: string) =>
    executions().some(
      ({ worker, pid, endedAt }) => (name ?? worker) === worker && !endedAt && existsSync(`/proc/${pid}`),
    );

  const stopWatching = watchStalls(WORKER_TIMEOUT_MS, (stall: Stall) => stalls.push(stall));
  let fleet: Fleet | undefined;
  try {
    await cluster.start();
    const token = await createWorkerToken(client);
    fleet = await createFleet({ build, folder, recordsFile, token, nodeUrls: cluster.urls, surprise });
    const saved = templates.map(({ id, definition }) =>
      client.insist({ method: 'PUT', path: `/v1/templates/${id}`, json: { id, ...definition }, expected: [200, 201] }),
    );
    await Promise.all([fleet.start(), ...saved]);

    const saboteur = createSaboteur({
      ...{ faults, count, faultKinds, isExecuting },
      system: { folder, cluster, fleet, temporal, leaseMs: LEASE_MS, workerTimeoutMs: WORKER_TIMEOUT_MS },
      random: random.fork('faults'),
      onIdle: addUsers,
    });
    for (let wave = 1; wave <= count; wave++) {
      addUsers();
      await sleep(WAVE_MS);
      await saboteur.strike();
      if (wave % 25 === 0)
        console.error(`  ${Math.round(process.uptime())} s: ${wave} faults, ${receipts.length} runs`);
    }
    await saboteur.recovered();

    // The checker reports whatever these waits give up on.
    for (let left = Number.POSITIVE_INFINITY; busyUsers.size > 0 && busyUsers.size < left; ) {
      left = busyUsers.size;
      await until(() => busyUsers.size < left, { timeoutMs: STUCK_MS }).catch(() => {});
    }
    await until(() => findScriptProcesses(recordsFile).length === 0, { timeoutMs: LEAVING_MS }).catch(() => {});
    const leftBehind = findScriptProcesses(recordsFile);
    const silence = new Error(`The runs could not be read after the faults: see the logs in ${folder}`);
    setTimeout(() => over.abort(silence), 5 * STUCK_MS).unref();
    return {
      ...{ epoch, receipts, faults, stalls, leftBehind },
      workerTimeoutMs: WORKER_TIMEOUT_MS,
      runs: await readRuns(client),
      executions: executions(),
      surprises: [...surprises],
    };
  } finally {
    stopWatching();
    over.abort();
    await Promise.all([fleet?.stop(), cluster.stop(), temporal.kill()]);
    for (const { pid } of findScriptProcesses(recordsFile)) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // Its worker's watchdog was quicker.
      }
    }
  }
}
