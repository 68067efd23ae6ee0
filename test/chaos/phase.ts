import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { closedLoop } from '../bench/timing.js';
import type { PostgresServer } from '../support/postgres.ts';
import type { SmallDisk } from '../support/small-disk.ts';
import { startProxy } from '../support/tcp-proxy.ts';
import { type Client, createClient, PAUSE_MS } from './client.ts';
import { now } from './clock.js';
import { createCluster } from './cluster.ts';
import { type Evidence, type Fault, type Receipt, readCalls, type Stall } from './evidence.ts';
import { faultKinds } from './fault-kinds.ts';
import { createSaboteur } from './faults.ts';
import type { Random } from './random.ts';
import { watchStalls } from './stalls.js';
import { savedForm, templates } from './templates.ts';
import { playUser } from './user.ts';

/** The least time from one fault to the next. */
const WAVE_MS = 200;
/** How long the number of unfinished runs may stand still once the faults are over. */
const STUCK_MS = 60_000;

export interface PhaseOptions {
  build: string;
  folder: string;
  /** Absent for the embedded database. */
  server?: PostgresServer;
  /** The disk that holds the database, if one could be mounted. */
  disk?: SmallDisk;
  nodes: number;
  runs: number;
  faults: number;
  leaseMs: number;
  random: Random;
}

/** Waits until no user is busy and every run has ended, or until that has stopped coming nearer. */
async function drain(client: Client, busyUsers: Set<unknown>) {
  let [fewest, deadline] = [Number.POSITIVE_INFINITY, 0];
  for (;;) {
    const users = busyUsers.size;
    const open = (await client.list()).filter((run) => run.finishedAt === null).length + users;
    if (open < fewest) [fewest, deadline] = [open, now() + STUCK_MS];
    if (open === 0 || now() > deadline) return;
    await client.pause(5 * PAUSE_MS);
  }
}

/** Runs the load and the faults on one database, and gathers what happened. */
export async function runPhase(options: PhaseOptions): Promise<Evidence> {
  const { build, folder, server, disk, leaseMs, random } = options;
  const faults: Fault[] = [];
  const stalls: Stall[] = [];
  const onStall = (stall: Stall) => stalls.push(stall);
  const receipts: Receipt[] = [];
  const surprises = new Set<string>();
  const surprise = (text: string) => surprises.add(text);

  mkdirSync(folder);
  const databaseUrl = await server?.createDatabase();
  const proxies = await Promise.all(Array.from({ length: server ? options.nodes : 0 }, () => startProxy(databaseUrl)));
  const cluster = createCluster({
    build,
    folder,
    leaseMs,
    surprise,
    onStall,
    size: options.nodes,
    home: disk && !server ? disk.makeHome() : join(folder, 'home'),
    proxies,
    hadOutageSince: (time) => faults.some((fault) => !fault.process && fault.to > time),
  });
  const over = new AbortController();
  const client = createClient(cluster, over.signal, surprise);
  const nextTemplate = random.fork('templates').dealer(templates);
  const busyUsers = new Set<Receipt>();

  function addUser() {
    const receipt = { key: `user${receipts.length}`, templateId: nextTemplate().id, events: [], answers: [] };
    const choices = random.fork(receipt.key);
    receipts.push(receipt);
    busyUsers.add(receipt);
    client
      .pause(WAVE_MS * choices.fraction())
      .then(() => playUser(client, receipt, choices))
      .catch((error) => over.signal.aborted || surprise(error.message))
      .finally(() => busyUsers.delete(receipt));
  }

  const stopWatching = watchStalls(leaseMs, onStall);
  let watchdog: NodeJS.Timeout | undefined;
  try {
    await cluster.start();
    for (const template of templates) {
      await client.insist({
        method: 'PUT',
        path: `/v1/templates/${template.id}`,
        json: savedForm(template),
        expected: [200, 201],
      });
    }

    const system = { cluster, server, disk, leaseMs };
    const saboteur = createSaboteur({
      system,
      faultKinds,
      isExecuting: cluster.isExecuting,
      faults,
      count: options.faults,
      random: random.fork('faults'),
      onIdle: addUser,
    });
    for (let wave = 1; wave <= options.faults; wave++) {
      while (receipts.length < (options.runs * wave) / options.faults) addUser();
      await sleep(WAVE_MS);
      await saboteur.strike();
      if (wave % 50 === 0)
        console.error(
          `  ${Math.round(process.uptime())} s: ${wave} faults, ${receipts.length} runs, ${busyUsers.size} users waiting`,
        );
    }
    await saboteur.recovered();

    const silence = new Error(`The runs could not be read after the faults: see the logs in ${folder}`);
    watchdog = setTimeout(() => over.abort(silence), 10 * STUCK_MS);
    await drain(client, busyUsers);
    const runs = await client.list();
    await closedLoop(runs.length, 8, async (i: number) => {
      runs[i] = await client.getRun(runs[i].id);
    });
    const epoch = Date.now() - now();
    return { leaseMs, epoch, receipts, faults, stalls, runs, calls: readCalls(folder), surprises: [...surprises] };
  } finally {
    clearTimeout(watchdog);
    stopWatching();
    over.abort();
    await cluster.stop();
    for (const proxy of proxies) proxy.close();
  }
}
