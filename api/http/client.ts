import { Readable } from 'node:stream';
import { RunchartError } from '../../machines/errors.ts';
import { hasEnded, type PipelineRun } from '../../machines/run.ts';
import type { MethodsOf, Operation } from '../../runtime/contract/operation.ts';
import type { OperationRoute, RemoteReply, RemoteRequest } from '../../runtime/contract/operation-route.ts';
import type { RunTransition, Workspace } from '../engine.ts';
import { inputOf } from '../operations/arguments.ts';
import { engineOperations } from '../operations/index.ts';
import type { Method } from '../operations/methods.ts';
import { requestLayout } from '../operations/request-layout.ts';
import { createTransport, type ServerAddress, type Transport } from './transport.ts';

/** The methods that work whether a workspace's engine is in this process or in another. `wait` has no route. */
export type WorkspaceClient = Omit<Pick<Workspace, keyof Workspace & keyof MethodsOf<typeof engineOperations>>, 'wait'>;

/**
 * Connects to a workspace of another process. Refusals arrive as the errors that its engine threw.
 * The server takes `actor`, `groups`, `sender` and `keepGates` from the token, so those arguments are not sent.
 */
export function createClient(
  server: ServerAddress,
  workspace: string | undefined,
  stop?: AbortSignal,
): WorkspaceClient {
  const transport = createTransport(server, workspace, stop);
  const methods: Record<string, Method> = {};
  for (const operation of engineOperations) {
    const [route] = operation.routes;
    if (route && operation.methodOn === 'workspace')
      methods[operation.name] = remoteMethod(transport, operation, route);
  }
  return Object.assign(methods as MethodsOf<typeof engineOperations>, streamMethods(transport), {
    readArtifact: artifactReader(transport),
  });
}

function remoteMethod(transport: Transport, operation: Operation, route: OperationRoute): Method {
  return async (...args) => {
    const input = inputOf(operation, args);
    const key = route.idempotencyField && input[route.idempotencyField];
    const keyHeader = typeof key === 'string' ? { 'Idempotency-Key': key } : undefined;
    const send = ({
      method = route.method,
      path = route.path,
      params = {},
      ...options
    }: RemoteRequest): Promise<RemoteReply> =>
      transport.send(method.toUpperCase(), fillPath(path, params), {
        ...options,
        headers: { ...keyHeader, ...options.headers },
      });
    if (route.remote) return route.remote(input, send);
    const pick = (fields: string[]): Record<string, unknown> =>
      Object.fromEntries(fields.map((name) => [name, input[name]]));
    // A misspelled option would otherwise be left out of the request without a word.
    const unknown = Object.keys(input).find((name) => !Object.hasOwn(operation.input.shape, name));
    if (unknown) throw new RunchartError('invalid-input', `Wrong options. Unrecognized key: "${unknown}"`);

    const layout = requestLayout(operation, route);
    const fields = layout.body.length > 0 ? pick(layout.body) : undefined;
    const body = JSON.stringify(route.bodyField ? input[route.bodyField] : fields);
    const reply = await send({ params: input, query: pick(layout.query), body });
    return operation.output && reply.body;
  };
}

/** These two are written by hand, because each has its own way to tell a finished stream from a broken one. */
function streamMethods({ stream }: Transport): Pick<Workspace, 'watch' | 'replay'> {
  return {
    watch: (id, options) =>
      stream<PipelineRun>(fillPath('/v1/runs/{id}', { id }), ({ status }) => hasEnded(status), options?.signal),
    async *replay(id, options) {
      // A run that was retried has an end in the middle of its history, so the server marks the last event with null.
      const path = fillPath('/v1/runs/{id}/transitions', { id });
      for await (const each of stream<RunTransition | null>(path, (data) => data === null, options?.signal, {
        blocks: options?.blocks,
      })) {
        if (each) yield each;
      }
    },
  };
}

function artifactReader({ download }: Transport): Workspace['readArtifact'] {
  return async (id, artifactId) => {
    const { headers, body } = await download(fillPath('/v1/runs/{id}/artifacts/{artifactId}', { id, artifactId }));
    const name = decodeURIComponent(headers.get('Content-Disposition')?.split("''")[1] ?? '');
    const content = Readable.from(body ?? [], { objectMode: false });
    return { name, bytes: Number(headers.get('Content-Length')), content };
  };
}

function fillPath(path: string, params: Record<string, unknown>): string {
  return path.replace(/([\w-]+)\/\{(\w+)\}/g, (_, collection: string, name: string) => {
    const id = String(params[name]);
    // A URL drops an empty segment, `.` and `..`, so the request would reach another route.
    if (/^\.{0,2}$/.test(id)) {
      throw new RunchartError('not-found', `There is no ${collection.replace(/ies$/, 'y').replace(/s$/, '')} "${id}"`);
    }
    return `${collection}/${encodeURIComponent(id)}`;
  });
}
