// Makes the parts of one engine and connects them. No part imports this file: each names the few things that it uses.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../db/database.ts';
import type { RunKey } from '../../machines/commit.ts';
import { Committer } from '../actor/committer.ts';
import { Lease } from '../actor/lease.ts';
import { ReadBudget } from '../actor/read-budget.ts';
import { RecentRuns } from '../actor/recent-runs.ts';
import { ActorRegistry } from '../actor/registry.ts';
import { Slots } from '../actor/slots.ts';
import { StoppingCalls } from '../actor/stopping-calls.ts';
import { Artifacts } from '../artifacts/artifacts.ts';
import { AuditLog } from '../audit-log.ts';
import { systemClock } from '../clock.ts';
import { DatabaseClock } from '../database-clock.ts';
import { publishEvent } from '../events/publish.ts';
import { Lifecycle } from '../lifecycle.ts';
import { Notifier } from '../notices/notifier.ts';
import { RunCounters } from '../observe/run-counters.ts';
import { RunIndexes } from '../observe/run-indexes.ts';
import { Quarantine } from '../quarantine.ts';
import { Temporal } from '../remote/temporal.ts';
import type { Settings } from '../settings.ts';
import type { StartParts } from '../start.ts';
import { Catalog } from '../templates/catalog.ts';
import { TriggerDriver } from '../triggers/driver.ts';
import type { EffectParts } from './effects.ts';
import { performEffects } from './effects.ts';
import { forward } from './forward.ts';
import { healthProblem } from './health.ts';
import { Inspection } from './inspection.ts';
import { Maintenance } from './maintenance.ts';
import { Peers } from './peers.ts';
import { pluginHost } from './plugin-host.ts';
import { Queues } from './queues.ts';
import { Retention } from './retention.ts';
import { setAsideRun } from './set-aside-run.ts';
import { Sweeper } from './sweeper.ts';
import { Watchers } from './watchers.ts';

/** The parts of one engine, for `api/` to call. Two engines in one process share nothing. */
export interface Node extends StartParts, EffectParts {
  readonly artifacts: Artifacts;
  readonly audit: AuditLog;
  readonly committer: Committer;
  readonly indexes: RunIndexes;
  readonly slots: Slots;
  readonly temporal: Temporal | undefined;
  readonly retention: Retention;
  readonly triggers: TriggerDriver;
  /** Says why this node cannot move runs although its database may answer, if that is so. */
  healthProblem(): string | undefined;
  /** Takes a lease, opens the plugins and resumes the runs that are unfinished. */
  open(): Promise<void>;
  /** Starts no new step. It resolves when those that execute here have ended, after `drainMs`, or at `close`. */
  drain(drainMs: number): Promise<void>;
  /** Stops the bodies, commits what they had finished, and leaves every run for another node to take at once. */
  close(): Promise<void>;
}

/** A database that has not let the engine close within this time is disconnected, which fails whatever waits for it. */
const closeTimeoutMs = 10_000;
/** Once the runs in memory take this much, further ones wait for their slots in the database. */
const maxHeldBytes = 64 * 2 ** 20;

export function createNode(database: Database, given: Settings): Node {
  const sharedClock = given.clock === systemClock && !database.exclusive ? new DatabaseClock() : undefined;
  const settings = { ...given, clock: sharedClock ?? given.clock };
  const lifecycle = new Lifecycle(settings.logger);
  const base = { database, settings, lifecycle };
  const audit = new AuditLog({ database, logger: settings.logger });
  const catalog = new Catalog(database, settings);
  const artifacts = new Artifacts(base);
  const committer = new Committer(database, () => triggers.poll());
  const slots = new Slots(settings.concurrency, () => sweeper.slotReleased());
  const lease: Lease = new Lease({
    ...base,
    onRenewed({ hasPeers, time }, sentAt) {
      sharedClock?.observe(time, sentAt);
      peers.present = hasPeers;
    },
    onLapsed: () => actors.confirmAll(),
  });
  const peers: Peers = new Peers({
    ...base,
    nodeId: lease.id,
    onChange: (runId) => watchers.changed(runId),
    onWork: () => sweeper.sweep(),
  });
  const queues: Queues = new Queues({
    ...base,
    onAdmitted() {
      sweeper.sweep();
      peers.announceWork();
    },
    onSignalled: (run) => void actors.wake(run),
  });
  const stopping = new StoppingCalls();
  const temporal = settings.temporal && new Temporal(settings.temporal);
  const recentRuns = new RecentRuns();
  const quarantine = new Quarantine({ ...base, nodeId: lease.id });
  const actors: ActorRegistry = new ActorRegistry({
    ...base,
    catalog,
    artifacts,
    committer,
    lease,
    slots,
    stopping,
    temporal,
    readBudget: new ReadBudget(),
    recentRuns,
    quarantine,
    acceptsRuns,
    isFull,
    performEffects: (plan, before) => performEffects(parts, plan, before),
    forward: (key, command) => forward(parts, key, command),
    alertPeers: () => peers.announceWork(),
    wakeBy: (time) => sweeper.wakeBy(time),
    publish: async (workspace, event, depth) => void (await publishEvent(parts, workspace, event, depth)),
  });
  const watchers = new Watchers({ database, catalog, actors });
  const maintenance = new Maintenance({ ...base, committer });
  const retention = new Retention({ ...base, onPass: () => artifacts.deleteUnused() });
  const notifier = new Notifier({ ...base, nodeId: lease.id });
  const triggers = new TriggerDriver({ ...base, catalog, actors, queues, quarantine });
  const sweeper: Sweeper = new Sweeper({
    ...base,
    lease,
    slots,
    actors,
    queues,
    watchers,
    quarantine,
    setAside: (key, reason) => setAsideRun(parts, key, reason),
    onPoll() {
      recentRuns.prune();
      maintenance.poll();
      notifier.poll();
      triggers.poll();
    },
  });
  const counters = new RunCounters();
  const inspection = settings.inspect && new Inspection(settings.inspect, lifecycle.warn);
  const parts = {
    ...base,
    catalog,
    artifacts,
    committer,
    slots,
    stopping,
    temporal,
    actors,
    notifier,
    peers,
    queues,
    sweeper,
    watchers,
    counters,
    inspection,
  };

  /** With every slot busy, a node that is alone lets runs wait in memory, until they take too much of it. */
  function acceptsRuns({ workspace, id }: RunKey): boolean {
    if (lifecycle.closing || lifecycle.draining) return false;
    if (slots.free > 0 || sweeper.isAdopting(id)) return true;
    if (peers.present) return false;
    // A run does not overtake those of its workspace that wait in the database.
    return !sweeper.hasBacklog(workspace) && !isFull();
  }

  function isFull(): boolean {
    return slots.free === 0 && actors.heldBytes >= maxHeldBytes;
  }

  async function open(): Promise<void> {
    await lease.acquire();
    await peers.join();
    await maintenance.start();
    await settings.plugins.open(pluginHost(parts));
    sweeper.start();
    retention.poll();
  }

  async function shutDown(): Promise<void> {
    const deadline = database.exclusive ? undefined : setTimeout(() => void database.close(), closeTimeoutMs).unref();
    catalog.close();
    await actors.handOver();
    await temporal?.close();
    await settings.plugins.close();
    watchers.close();
    await sweeper.stop();
    await artifacts.close();
    await retention.stop();
    await triggers.stop();
    await quarantine.drained();
    await notifier.stop();
    await queues.drained();
    await audit.drained();
    await maintenance.stop().catch((err) => settings.logger.warn({ err }, 'tidying the database failed'));
    await lease.release();
    await peers.leave();
    clearTimeout(deadline);
    await database.close();
  }

  const closing = new AbortController();
  async function drain(drainMs: number): Promise<void> {
    if (lifecycle.closing) return;
    lifecycle.draining = true;
    const finished = slots.drain();
    // A run that only waits for a slot is left to another node at once.
    actors.confirmAll();
    await Promise.race([finished, sleep(drainMs, undefined, { signal: closing.signal }).catch(() => {})]);
  }

  let closed: Promise<void> | undefined;
  function close(): Promise<void> {
    lifecycle.closing = true;
    closing.abort();
    closed ??= Promise.resolve().then(shutDown);
    return closed;
  }

  return {
    ...parts,
    audit,
    indexes: new RunIndexes(parts),
    retention,
    triggers,
    open,
    drain,
    close,
    healthProblem: () => healthProblem({ lease, committer }),
  };
}
