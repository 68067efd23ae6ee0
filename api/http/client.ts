import { type ErrorCode, messageOf, RunchartError } from '../../machines/errors.ts';
import { parseJson } from '../../machines/parse-json.ts';
import { hasEnded, type PipelineRun } from '../../machines/run.ts';
import type { Page, PageQuery, RunTransition, SavedTemplate, Workspace } from '../engine.ts';
import { type Problem, RequestError } from './problem.ts';

/** What can be asked of a workspace, wherever its engine is. */
export type WorkspaceClient = Pick<
  Workspace,
  | 'putTemplate'
  | 'getTemplate'
  | 'listTemplates'
  | 'setTemplateEnabled'
  | 'listTriggers'
  | 'start'
  | 'getRun'
  | 'listRuns'
  | 'watch'
  | 'replay'
  | 'logs'
  | 'send'
  | 'submit'
  | 'cancel'
  | 'retry'
  | 'fork'
  | 'resume'
  | 'createToken'
  | 'listTokens'
  | 'revokeToken'
>;

export interface ServerAddress {
  url: string;
  token: string;
}

/** The server gave no answer. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError';
  /** False when the server certainly did nothing, so that asking again cannot do it twice. */
  readonly mayHaveActed: boolean;

  constructor(url: string, reason: string, mayHaveActed: boolean) {
    super(`Runchart at ${url} does not answer: ${reason}`);
    this.mayHaveActed = mayHaveActed;
  }
}

interface Ask {
  query?: object;
  body?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** A workspace of another process. Refusals arrive as the errors that its engine threw. */
export function createClient(
  server: ServerAddress,
  workspace: string | undefined,
  stop?: AbortSignal,
): WorkspaceClient {
  const lost = (error: unknown): never => {
    stop?.throwIfAborted();
    const cause: NodeJS.ErrnoException = error instanceof Error && error.cause instanceof Error ? error.cause : Error();
    throw new UnreachableError(
      server.url,
      cause.message || cause.code || messageOf(error),
      cause.code !== 'ECONNREFUSED',
    );
  };

  async function request(method: string, path: string, ask: Ask = {}): Promise<Response> {
    const query = new URLSearchParams(Object.entries(ask.query ?? {}).filter(([, value]) => value !== undefined));
    const response = await fetch(`${server.url.replace(/\/+$/, '')}/v1/${path}?${query}`, {
      method,
      body: ask.body,
      signal: ask.signal ?? stop,
      redirect: 'error',
      headers: {
        Authorization: `Bearer ${server.token}`,
        ...(workspace !== undefined && { 'X-Workspace': encodeURIComponent(workspace) }),
        // A kept connection that the server has just closed would hide whether a request arrived.
        Connection: 'close',
        ...ask.headers,
      },
    }).catch(lost);
    if (response.ok) return response;
    const text = await response.text().catch(lost);
    if (response.headers.get('Content-Type') !== 'application/problem+json') {
      throw new UnreachableError(server.url, `the reply was ${response.status} ${response.statusText}`, true);
    }
    throw errorOf(read<Problem>(text), server.url);
  }

  function read<Value>(text: string): Value {
    try {
      return parseJson(text) as Value;
    } catch {
      throw new UnreachableError(server.url, 'the reply was not JSON', true);
    }
  }

  const jsonOf = async <Value>(response: Response): Promise<Value> => read(await response.text().catch(lost));
  const get = async <Value>(path: string, query?: object): Promise<Value> =>
    jsonOf(await request('GET', path, { query }));
  const post = async <Value>(path: string, body?: unknown, query?: object): Promise<Value> =>
    jsonOf(await request('POST', path, { body: JSON.stringify(body), query }));

  /** A stream that closes before its last event has been cut off. */
  async function* stream<Data>(
    path: string,
    isLast: (data: Data) => boolean,
    signal?: AbortSignal,
  ): AsyncGenerator<Data> {
    const { body } = await request('GET', path, { signal, headers: { Accept: 'text/event-stream' } });
    let unfinished = '';
    try {
      for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
        const [rest = '', ...more] = text.split('\n');
        const lines = [unfinished + rest, ...more];
        unfinished = lines.pop() ?? '';
        for (const line of lines.filter((field) => field.startsWith('data: '))) {
          const data = read<Data>(line.slice('data: '.length));
          yield data;
          if (isLast(data)) return;
        }
      }
    } catch (error) {
      signal?.throwIfAborted();
      lost(error);
    }
    throw new UnreachableError(server.url, 'it closed the connection', false);
  }

  return {
    async putTemplate(template, { id } = {}) {
      const body = typeof template === 'string' ? template : JSON.stringify(template);
      const response = await (id === undefined
        ? request('POST', 'templates', { body })
        : request('PUT', pathOf('template', id), { body }));
      const saved = await jsonOf<SavedTemplate>(response);
      return { id: saved.id, version: saved.version, warnings: saved.warnings };
    },
    getTemplate: async (id, query) => get(pathOf('template', id), query),
    listTemplates: async (query) => get('templates', query),
    listTriggers: async (id) => get(`${pathOf('template', id)}/triggers`),
    async setTemplateEnabled(id, isEnabled) {
      await jsonOf(await request('PATCH', pathOf('template', id), { body: JSON.stringify({ isEnabled }) }));
    },
    async start(templateId, { idempotencyKey, ...options } = {}) {
      const response = await request('POST', 'runs', {
        body: JSON.stringify({ templateId, ...options }),
        headers: idempotencyKey === undefined ? {} : { 'Idempotency-Key': idempotencyKey },
      });
      return { ...(await jsonOf<PipelineRun>(response)), duplicate: response.status === 200 };
    },
    watch: (id, options) => stream<PipelineRun>(runPath(id), ({ status }) => hasEnded(status), options?.signal),
    async *replay(id, options) {
      // An end in the middle of a history was followed by a retry, so only the server can say which is the last.
      const path = `${runPath(id)}/transitions`;
      for await (const each of stream<RunTransition | null>(path, (data) => data === null, options?.signal)) {
        if (each) yield each;
      }
    },
    getRun: async (id) => get(runPath(id)),
    listRuns: async (filter) => get('runs', filter),
    logs: async (id, query) => get(`${runPath(id)}/logs`, query),
    send: async (id, event) => post(`${runPath(id)}/events`, event),
    // The server records the token's owner as the one who answered.
    submit: async (id, stepId, output) => post(`${runPath(id)}/steps/-/output`, output, { stepId }),
    cancel: async (id) => post(`${runPath(id)}/cancel`),
    retry: async (id) => post(`${runPath(id)}/retry`),
    fork: async (id, options) => post(`${runPath(id)}/fork`, options ?? {}),
    resume: async (id) => post(`${runPath(id)}/resume`),
    createToken: async (token) => post('tokens', token),
    listTokens: async (query) => get('tokens', query),
    revokeToken: async (id) => jsonOf(await request('DELETE', pathOf('token', id))),
  };
}

/** The items of all the pages of a list. */
export async function everyItem<Item>(readPage: (query: PageQuery) => Promise<Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await readPage({ cursor, limit: 1000 });
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return items;
}

const runPath = (id: string): string => pathOf('run', id);

function pathOf(kind: 'run' | 'template' | 'token', id: string): string {
  // A URL would drop these from the path, and so name another route.
  if (/^\.{0,2}$/.test(id)) throw new RunchartError('not-found', `There is no ${kind} "${id}"`);
  return `${kind}s/${encodeURIComponent(id)}`;
}

export function errorOf({ code, detail, issues, status }: Problem, url: string): Error {
  switch (code) {
    case 'engine-closed':
      return new UnreachableError(url, 'it is shutting down', false);
    case 'invalid-request':
    case 'unauthorized':
    case 'forbidden':
    case 'internal':
      return new RequestError(code, detail, status);
    default:
      return new RunchartError(code satisfies ErrorCode, detail, { issues });
  }
}
