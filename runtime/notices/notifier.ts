import type { Database } from '../../db/database.ts';
import { type ClaimedNotice, claimNotice, deleteNotice, postponeNotice } from '../../db/notices.ts';
import { messageOf } from '../../machines/errors.ts';
import type { Notice } from '../core/notices.ts';
import type { Receiver } from '../core/receiver.ts';
import type { Lifecycle } from '../lifecycle.ts';
import type { Settings } from '../settings.ts';
import { SingleFlight } from '../single-flight.ts';
import { findUrl } from './receivers.ts';
import { slackMessage } from './slack.ts';

const requestTimeoutMs = 10_000;
/** A command that has just seen its run fail closes its engine at once, so closing gives the notice this long. */
const closingGraceMs = 2000;
const maxDelayMs = 5 * 60_000;
/** With the longest delay between them, this many attempts take about a week. */
const maxAttempts = 2000;

interface NotifierParts {
  database: Database;
  settings: Settings;
  lifecycle: Lifecycle;
  nodeId: string;
}

interface Failure {
  reason: string;
  retryAfterMs: number;
}

/** Posts the stored notices, each at least once. Every receiver has its own loop, so that a slow one delays no other. */
export class Notifier {
  readonly #parts: NotifierParts;
  readonly #loops: SingleFlight[];
  readonly #requests = new Set<AbortController>();
  /** By receiver, this is the workspace whose notice was sent last. */
  readonly #lastWorkspaces = new Map<Receiver, string>();
  #isStopped = false;

  constructor(parts: NotifierParts) {
    this.#parts = parts;
    this.#loops = (parts.settings.notify ?? []).map((receiver) => new SingleFlight(() => this.#sendDue(receiver)));
  }

  poll(): void {
    if (!this.#isStopped) for (const loop of this.#loops) loop.request().catch(this.#parts.lifecycle.warn);
  }

  async stop(): Promise<void> {
    const abort = (): void => {
      this.#isStopped = true;
      for (const request of this.#requests) request.abort();
    };
    const timer = setTimeout(abort, closingGraceMs);
    await Promise.all(this.#loops.map((loop) => loop.drained()));
    clearTimeout(timer);
    abort();
  }

  /** A round ends at its first failure, so a receiver that is down gets one request a round, however many notices wait. */
  async #sendDue(receiver: Receiver): Promise<void> {
    const { database, nodeId } = this.#parts;
    const url = findUrl(receiver, this.#parts.settings.secret);
    while (url !== undefined && !this.#isStopped) {
      const claimed = await claimNotice(database, receiver.urlEnv, nodeId, this.#lastWorkspaces.get(receiver) ?? '');
      if (!claimed || this.#isStopped) return;
      this.#lastWorkspaces.set(receiver, claimed.workspace);
      const notice: Notice = JSON.parse(claimed.data);
      const failure = await this.#post(url, receiver.format === 'slack' ? slackMessage(notice) : notice);
      if (failure) return this.#retryLater(receiver, claimed, failure);
      await deleteNotice(database, claimed.id);
    }
  }

  async #post(url: string, body: object): Promise<Failure | undefined> {
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(), requestTimeoutMs);
    this.#requests.add(request);
    try {
      // A redirect is not followed, because that could turn the POST into a GET which succeeds and delivers nothing.
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'Content-Type': 'application/json' },
        body: JSON.stringify(body),
        redirect: 'manual',
        signal: request.signal,
      });
      await response.body?.cancel();
      const retryAfterMs = Number(response.headers.get('Retry-After')) * 1000 || 0;
      return response.ok ? undefined : { reason: `It answered ${response.status}`, retryAfterMs };
    } catch (error) {
      return { reason: messageOf((error as Error).cause ?? error), retryAfterMs: 0 };
    } finally {
      clearTimeout(timer);
      this.#requests.delete(request);
    }
  }

  #retryLater({ urlEnv }: Receiver, { id, attempts }: ClaimedNotice, { reason, retryAfterMs }: Failure): Promise<void> {
    const { database, settings } = this.#parts;
    const givesUp = attempts >= maxAttempts;
    settings.logger.warn(
      { urlEnv, attempts, reason },
      givesUp ? 'a notice was given up' : 'a notice was not delivered',
    );
    if (givesUp) return deleteNotice(database, id);
    return postponeNotice(database, id, Math.min(Math.max(500 * 2 ** (attempts - 1), retryAfterMs), maxDelayMs));
  }
}
