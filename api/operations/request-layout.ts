import { type Operation, pathParameters } from '../../runtime/contract/operation.ts';
import type { OperationRoute } from '../../runtime/contract/operation-route.ts';

/** The names of the input's fields that travel in a request's query, and of those that make up its JSON body. */
export interface RequestLayout {
  query: string[];
  body: string[];
}

/** The server reads requests by this layout, and the remote client writes them by it. */
export function requestLayout({ input }: Operation, route: OperationRoute): RequestLayout {
  const elsewhere = [...pathParameters(route.path), route.callerField, route.idempotencyField, route.bodyField];
  const fields = Object.keys(input.shape).filter((field) => !elsewhere.includes(field));
  const inQuery = route.method === 'get' || route.method === 'delete' || route.bodyField !== undefined;
  if (inQuery) return { query: fields, body: [] };
  return { query: [], body: route.rawBody || route.body === null ? [] : fields };
}
