import type { Connection } from './connection.ts';
import { connectionError } from './socket.ts';

export interface PoolOptions {
  connect(): Promise<Connection>;
  size: number;
  /** Callers that wait for a connection are refused once none has come free for this long. Zero means no limit. */
  maxStallMs: number;
  /** A connection is replaced at this age, or closed once it has been unused for `maxIdleMs`. Zero means never. */
  maxAgeMs?: number;
  maxIdleMs?: number;
  /** Called when a connection comes back that got no answer in time. */
  onTimeout(): void;
}

interface Waiter {
  resolve(connection: Connection): void;
  reject(error: unknown): void;
}

/** Lends each connection to one caller at a time, in the order in which they ask, and opens more as they are needed. */
export class Pool {
  readonly #options: PoolOptions;
  readonly #idle: { connection: Connection; timer?: NodeJS.Timeout }[] = [];
  readonly #waiters = new Set<Waiter>();
  #lent = 0;
  #opening = 0;
  #stallTimer: NodeJS.Timeout | undefined;
  #onDrained: (() => void) | undefined;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  async use<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    if (this.#onDrained) throw connectionError('CONNECTION_ENDED', 'the database has been closed');
    const connection = this.#takeIdle() ?? (await this.#wait());
    try {
      return await work(connection);
    } finally {
      this.#lent--;
      if ((connection.failure as NodeJS.ErrnoException)?.code === 'CONNECTION_TIMEOUT') this.#options.onTimeout();
      const { maxAgeMs } = this.#options;
      if (maxAgeMs && performance.now() - connection.openedAt > maxAgeMs) connection.end();
      this.#offer(connection);
    }
  }

  closeIdle(): void {
    for (const { connection, timer } of this.#idle.splice(0)) {
      clearTimeout(timer);
      connection.end();
    }
  }

  /** Takes no more callers, and resolves when those that it has are done. */
  drain(): Promise<void> {
    return new Promise((resolve) => {
      this.#onDrained = resolve;
      this.#balance();
    });
  }

  #takeIdle(): Connection | undefined {
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      clearTimeout(idle.timer);
      if (idle.connection.failure) continue;
      this.#lent++;
      return idle.connection;
    }
    return undefined;
  }

  #wait(): Promise<Connection> {
    const { maxStallMs } = this.#options;
    return new Promise((resolve, reject) => {
      this.#waiters.add({ resolve, reject });
      if (maxStallMs > 0) {
        this.#stallTimer ??= setTimeout(() => {
          this.#refuse(connectionError('CONNECTION_BUSY', `no connection came free within ${maxStallMs / 1000} s`));
          this.#balance();
        }, maxStallMs);
      }
      this.#balance();
    });
  }

  /** Gives a connection that nobody is using to the first waiter, or keeps it for later. */
  #offer(connection: Connection): void {
    const [waiter] = this.#waiters;
    if (connection.failure) {
      // Its place is free for a new one.
    } else if (waiter) {
      this.#waiters.delete(waiter);
      this.#stallTimer?.refresh();
      this.#lent++;
      waiter.resolve(connection);
    } else {
      const { maxIdleMs } = this.#options;
      this.#idle.push({ connection, timer: maxIdleMs ? setTimeout(() => connection.end(), maxIdleMs) : undefined });
    }
    this.#balance();
  }

  /** Opens connections for the waiters that there is room for, or tidies up if nobody waits. */
  #balance(): void {
    while (this.#opening < this.#waiters.size && this.#lent + this.#opening < this.#options.size) void this.#open();
    if (this.#waiters.size > 0) return;
    clearTimeout(this.#stallTimer);
    this.#stallTimer = undefined;
    if (!this.#onDrained || this.#lent > 0) return;
    this.closeIdle();
    this.#onDrained();
  }

  async #open(): Promise<void> {
    this.#opening++;
    try {
      this.#offer(await this.#options.connect().finally(() => this.#opening--));
    } catch (error) {
      // While other connections are at work, the server may only be refusing one more, so the rest can still be served.
      this.#refuse(error, this.#lent > 0 ? 1 : undefined);
      this.#balance();
    }
  }

  #refuse(error: unknown, count = this.#waiters.size): void {
    let left = count;
    for (const waiter of this.#waiters) {
      if (left-- === 0) return;
      this.#waiters.delete(waiter);
      waiter.reject(error);
    }
  }
}
