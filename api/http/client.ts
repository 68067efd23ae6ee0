import { hasEnded, type PipelineRun } from '../../machines/run.ts';
import type { MethodsOf } from '../../runtime/contract/operation.ts';
import type { RunTransition, Workspace } from '../engine.ts';
import type { engineOperations } from '../operations/index.ts';
import type { Method } from '../operations/methods.ts';
import { fillPath } from './fill-path.ts';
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
  const byHand = {
    ...streamMethods(transport),
    readArtifact: artifactReader(transport),
    listRuns: runLister(transport),
  };
  // The other methods are made from the operations' declarations. Those bring the whole engine with them, so they are
  // loaded by the first call that needs them.
  const derived =
    (name: string): Method =>
    async (...args) =>
      (await import('./remote-methods.ts')).remoteMethodNamed(transport, name)(...args);
  return new Proxy(byHand as WorkspaceClient, {
    // With a `then`, the client would be taken for a promise.
    get: (target, name) =>
      Reflect.get(target, name) ?? (typeof name === 'string' && name !== 'then' ? derived(name) : undefined),
  });
}

/** People and scripts call `runs` again and again, so its method does without the declarations. */
function runLister({ send }: Transport): Workspace['listRuns'] {
  return async (options) =>
    (await send('GET', '/v1/runs', { query: { ...options } })).body as Awaited<ReturnType<Workspace['listRuns']>>;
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
    const content = await download(fillPath('/v1/runs/{id}/artifacts/{artifactId}', { id, artifactId }));
    const name = decodeURIComponent(content.headers['content-disposition']?.split("''")[1] ?? '');
    return { name, bytes: Number(content.headers['content-length']), content };
  };
}
