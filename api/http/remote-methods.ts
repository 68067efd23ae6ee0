import { RunchartError } from '../../machines/errors.ts';
import type { Operation } from '../../runtime/contract/operation.ts';
import type { OperationRoute, RemoteReply, RemoteRequest } from '../../runtime/contract/operation-route.ts';
import { inputOf } from '../operations/arguments.ts';
import { engineOperations } from '../operations/index.ts';
import type { Method } from '../operations/methods.ts';
import { requestLayout } from '../operations/request-layout.ts';
import { fillPath } from './fill-path.ts';
import type { Transport } from './transport.ts';

/** Makes the method that calls a workspace's operation through its first route. */
export function remoteMethodNamed(transport: Transport, name: string): Method {
  const operation = engineOperations.find((each) => each.name === name && each.methodOn === 'workspace');
  const route = operation?.routes[0];
  if (!route) throw new TypeError(`A remote workspace has no method "${name}"`);
  return remoteMethod(transport, operation, route);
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
