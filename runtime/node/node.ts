import type { Logger } from 'pino';
import type { Database } from '../../db/database.ts';
import type { Limits } from '../../machines/limits.ts';
import { Directory } from '../actor/directory.ts';
import type { Clock } from '../clock.ts';
import type { Body } from '../contract/body.ts';
import type { BuiltInTemplate } from '../contract/built-in.ts';
import type { Inspect } from '../inspect.ts';
import { Tally } from '../observe/tally.ts';
import type { Plugins } from '../plugins.ts';
import { asRefusal } from '../refusals.ts';
import { Catalog } from '../templates/catalog.ts';
import { TriggerDriver } from '../triggers/driver.ts';
import { Committer } from './committer.ts';
import { Inspection } from './inspection.ts';
import { Lease } from './lease.ts';
import { Peers } from './peers.ts';
import { pluginHost } from './plugin-host.ts';
import { Queues } from './queues.ts';
import { Retention } from './retention.ts';
import { Slots } from './slots.ts';
import { Sweeper } from './sweeper.ts';
import { Upkeep } from './upkeep.ts';
import { Watchers } from './watchers.ts';

export interface Settings {
  /** An absolute path. */
  home: string;
  /** The folder that relative working folders start from. */
  startedIn: string;
  bodies: ReadonlyMap<string, Body>;
  plugins: Plugins;
  /** By id. */
  builtIns: ReadonlyMap<string, BuiltInTemplate>;
  concurrency: number;
  leaseMs: number;
  suspendedStepTimeoutMs: number;
  unknownBody: 'skip' | 'refuse';
  moves: 'all' | 'own';
  retentionDays?: number;
  limits: Limits;
  logger: Logger;
  clock: Clock;
  inspect?: Inspect;
}

/** One engine's parts, which find each other here. Nothing is shared between two engines in one process. */
export class Node {
  readonly settings: Settings;
  readonly database: Database;
  readonly catalog: Catalog;
  readonly committer: Committer;
  readonly lease: Lease;
  readonly peers: Peers;
  readonly slots: Slots;
  readonly actors: Directory;
  readonly watchers: Watchers;
  readonly queues: Queues;
  readonly sweeper: Sweeper;
  readonly tally = new Tally();
  readonly upkeep = new Upkeep(this);
  readonly #retention = new Retention(this);
  readonly inspection: Inspection | undefined;
  readonly triggers: TriggerDriver;
  #closed: Promise<void> | undefined;

  constructor(database: Database, settings: Settings) {
    this.settings = settings;
    this.database = database;
    this.catalog = new Catalog(database, settings);
    this.committer = new Committer(database, () => this.triggers.look());
    this.lease = new Lease(this);
    this.peers = new Peers(this);
    this.slots = new Slots(settings.concurrency, () => this.sweeper.roomFreed());
    this.actors = new Directory(this);
    this.watchers = new Watchers(this);
    this.queues = new Queues(this);
    this.sweeper = new Sweeper(this);
    this.inspection = settings.inspect && new Inspection(settings.inspect, this.warn);
    this.triggers = new TriggerDriver(this);
  }

  get closing(): boolean {
    return this.#closed !== undefined;
  }

  async open(): Promise<void> {
    await this.lease.acquire();
    await this.peers.join();
    await this.upkeep.start();
    await this.settings.plugins.open(pluginHost(this));
    this.sweeper.start();
    this.#retention.start();
  }

  /** Stops the bodies, commits what they had finished, and leaves every run for another node to take at once. */
  close(): Promise<void> {
    this.#closed ??= Promise.resolve().then(async () => {
      await this.actors.handOver();
      await this.settings.plugins.close();
      this.watchers.close();
      await this.sweeper.stop();
      await this.#retention.stop();
      await this.triggers.stop();
      await this.queues.drained();
      await this.upkeep.stop().catch((err) => this.settings.logger.warn({ err }, 'tidying the database failed'));
      await this.lease.release();
      await this.peers.leave();
      await this.database.close();
    });
    return this.#closed;
  }

  /** For work that nobody waits for, and that the next sweep would do again. */
  readonly warn = (error: unknown): void => {
    if (!this.closing) this.settings.logger.warn({ err: asRefusal(error) }, 'background work failed');
  };
}
