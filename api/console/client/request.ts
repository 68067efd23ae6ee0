import { currentWorkspace, root, withQuery } from '../navigation/address.ts';
import { Refusal } from './refusal.ts';
import { session } from './session.ts';

export { Refusal };

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

const slowResponseMs = 10_000;
const readDeadlineMs = 30_000;
const changeDeadlineMs = 15_000;
/** With these the server itself is well, so they must not be shown as a lost connection. */
const otherServicesCodes = ['temporal-unavailable', 'storage-unavailable'];

function unreachable(detail = 'The server cannot be reached'): Refusal {
  session.trigger.reached({ isConnected: false });
  return new Refusal({ code: 'unreachable', detail });
}

/** Sends a request to a path below `/v1/`. It returns a successful response, or throws a `Refusal`. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const { token } = session.get().context;
  const workspace = encodeURIComponent(currentWorkspace() ?? '');
  const bearer = token === null ? undefined : { Authorization: `Bearer ${token}` };
  const headers = { ...bearer, 'X-Workspace': workspace, ...init.headers };
  // A lost network gives no error, so a slow response is shown as a lost connection.
  const overdue = setTimeout(unreachable, slowResponseMs);
  // Only the wait for the response to begin is limited here, since a stream or a download may take any time.
  const givenUp = new AbortController();
  const deadline = setTimeout(() => givenUp.abort(), readDeadlineMs);
  const signal = init.signal ? AbortSignal.any([init.signal, givenUp.signal]) : givenUp.signal;
  const response = await fetch(`${root}v1/${path}`, { ...init, headers, signal, cache: 'no-store' })
    .catch(() => {
      init.signal?.throwIfAborted();
      throw unreachable();
    })
    .finally(() => {
      clearTimeout(overdue);
      clearTimeout(deadline);
    });
  if (response.ok) {
    session.trigger.reached({ isConnected: true });
    return response;
  }
  if (response.status === 429) {
    throw new Refusal({
      code: 'too-many-requests',
      detail: 'The server has too many requests. Try again in a moment.',
    });
  }
  // An error response with any other content type comes from a proxy.
  const isOurs = response.headers.get('Content-Type') === 'application/problem+json';
  const problem = isOurs ? await response.json() : { code: 'proxy', detail: `The reply was ${response.status}` };
  const isDown = response.status >= 502 || (!isOurs && [408, 500].includes(response.status));
  if (isDown && !otherServicesCodes.includes(problem.code)) throw unreachable(problem.detail);
  session.trigger.reached({ isConnected: true });
  if (response.status === 401 && token === session.get().context.token) {
    session.trigger.signedOut({ refusal: token === null ? null : problem.detail });
  }
  throw new Refusal(problem);
}

export async function get<Reply>(path: string, signal?: AbortSignal): Promise<Reply> {
  const givenUp = AbortSignal.timeout(readDeadlineMs);
  try {
    return await (await request(path, { signal: signal ? AbortSignal.any([signal, givenUp]) : givenUp })).json();
  } catch (error) {
    throw givenUp.aborted ? unreachable() : error;
  }
}

/** Reads the pages of a list until it has `maxItems` items. The path must have no `limit` or `cursor`. */
export async function getList<Item>(path: string, signal?: AbortSignal, maxItems = Infinity): Promise<Page<Item>> {
  const list: Page<Item> = { items: [], nextCursor: null };
  do {
    const page = await getPage<Item>(path, list.nextCursor ?? undefined, signal, maxItems - list.items.length);
    list.items.push(...page.items);
    list.nextCursor = page.nextCursor;
  } while (list.nextCursor !== null && list.items.length < maxItems);
  return list;
}

export function getPage<Item>(
  path: string,
  cursor?: string,
  signal?: AbortSignal,
  maxItems = Infinity,
): Promise<Page<Item>> {
  const paging = withQuery('', { cursor, limit: Math.min(maxItems, 1000) });
  return get(path + (path.includes('?') ? paging.replace('?', '&') : paging), signal);
}

/** Asks for a change, with a JSON body. For one that must not be made twice, use `sendOnce`. */
export function send<Reply>(method: string, path: string, body?: unknown, headers?: HeadersInit): Promise<Reply> {
  return change(path, { method, headers, body: JSON.stringify(body) });
}

/** Gives up at a deadline, so that a request that hangs does not lock its form. It then throws the code `no-reply`. */
export async function change<Reply>(path: string, init: RequestInit, deadlineMs = changeDeadlineMs): Promise<Reply> {
  try {
    const response = await request(path, { ...init, signal: AbortSignal.timeout(deadlineMs) });
    return response.status === 204 ? (undefined as Reply) : await response.json();
  } catch (error) {
    if (error instanceof Refusal && error.code !== 'unreachable') throw error;
    throw new Refusal({ code: 'no-reply', detail: 'No reply came, so this may or may not have been done.' });
  }
}
