import type { Issue } from '../../../machines/template/issue.ts';
import { currentWorkspace, root, withQuery } from '../navigation/address.ts';
import { session } from './session.ts';

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** A failed request, with a message that can be shown to the user. */
export class Refusal extends Error {
  /** The API's code, or `unreachable`. */
  readonly code: string;
  readonly issues: Issue[];

  constructor({ code, detail, issues = [] }: { code: string; detail: string; issues?: Issue[] }) {
    super(detail);
    this.code = code;
    this.issues = issues;
  }
}

const slowResponseMs = 10_000;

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
  const response = await fetch(`${root}v1/${path}`, { ...init, headers, cache: 'no-store' })
    .catch(() => {
      init.signal?.throwIfAborted();
      throw unreachable();
    })
    .finally(() => clearTimeout(overdue));
  if (response.ok) {
    session.trigger.reached({ isConnected: true });
    return response;
  }
  // An error response with any other content type comes from a proxy.
  const isOurs = response.headers.get('Content-Type') === 'application/problem+json';
  const problem = isOurs ? await response.json() : { code: 'proxy', detail: `The reply was ${response.status}` };
  if (response.status >= 502) throw unreachable(problem.detail);
  session.trigger.reached({ isConnected: true });
  if (response.status === 401 && token === session.get().context.token) {
    session.trigger.signedOut({ refusal: token === null ? null : problem.detail });
  }
  throw new Refusal(problem);
}

export async function get<Reply>(path: string, signal?: AbortSignal): Promise<Reply> {
  const givenUp = AbortSignal.timeout(3 * slowResponseMs);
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

export async function send<Reply>(method: string, path: string, body?: unknown, headers?: HeadersInit): Promise<Reply> {
  const response = await request(path, { method, headers, body: JSON.stringify(body) });
  return response.status === 204 ? (undefined as Reply) : response.json();
}
