import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from './cluster.ts';

const TIMEOUT_MS = 5000;
export const PAUSE_MS = 200;

interface Request {
  method?: string;
  path: string;
  json?: unknown;
  headers?: Record<string, string>;
  /** The statuses that may come, besides 503. */
  expected: number[];
}

export type Client = ReturnType<typeof createClient>;

/** Talks to the nodes in turn, until `signal` aborts. */
export function createClient(cluster: Cluster, signal: AbortSignal, surprise: (text: string) => void) {
  let turn = 0;

  async function pause(ms: number) {
    await sleep(ms);
    signal.throwIfAborted();
  }

  /** Gives nothing when a fault hid the outcome. */
  async function attempt({ method = 'GET', path, json, headers, expected }: Request) {
    while (cluster.urls().length === 0) await pause(PAUSE_MS);
    const urls = cluster.urls();
    const reply = await fetch(urls[turn++ % urls.length] + path, {
      method,
      body: JSON.stringify(json),
      headers: { authorization: `Bearer ${cluster.token}`, 'content-type': 'application/json', ...headers },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => undefined);

    if (reply && expected.includes(reply.status)) return { status: reply.status, body: JSON.parse(reply.text) };
    if (reply && reply.status !== 503) {
      const text = `${method} ${path} gave ${reply.status}: ${reply.text}`;
      surprise(text);
      // Trying again would meet the same refusal.
      if (reply.status < 500) throw new Error(text);
    }
    await pause(PAUSE_MS);
  }

  /** For requests that are safe to repeat. */
  async function insist(request: Request) {
    for (;;) {
      const reply = await attempt(request);
      if (reply) return reply.body;
    }
  }

  async function list(filter: Record<string, string> = {}) {
    const items = [];
    let cursor: string | null = null;
    do {
      const query = new URLSearchParams({ ...filter, limit: '1000', ...(cursor && { cursor }) });
      const page = await insist({ path: `/v1/runs?${query}`, expected: [200] });
      items.push(...page.items);
      cursor = page.nextCursor;
    } while (cursor);
    return items;
  }

  return { attempt, insist, list, pause, getRun: (id: string) => insist({ path: `/v1/runs/${id}`, expected: [200] }) };
}
