// The console shows the last eight characters of a run's id. They stand for the id in every operation on a run.
import { findByIdEnd } from '../../db/run-search.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Operation, OperationContext } from '../../runtime/contract/operation.ts';
import type { Node } from '../../runtime/node/node.ts';
import { isStream } from './methods.ts';

const maxListed = 10;

/** Gives anything but a known short id back as it is, for the operation to look up or refuse. */
export async function fullRunId({ database }: Node, workspace: string, id: string): Promise<string> {
  if (!isShortId(id)) return id;
  const ids = (await findByIdEnd(database.orm, workspace, id, maxListed)).map((run) => run.id);
  if (ids.length <= 1) return ids[0] ?? id;
  throw new RunchartError('conflict', `Several runs have the short id ${id}. Give one in full: ${ids.join(', ')}`);
}

function isShortId(id: unknown): boolean {
  return typeof id === 'string' && /^[0-9a-f]{8}$/.test(id);
}

function isOnOneRun({ name, routes }: Operation): boolean {
  return ['wait', 'watch'].includes(name) || routes.some(({ path }) => path.startsWith('/v1/runs/{id}'));
}

export function withShortIds(operation: Operation<Node>): Operation<Node> {
  if (!isOnOneRun(operation)) return operation;
  type Input = { id: string };
  const handle = (input: Input, context: OperationContext<Node>): unknown => operation.handler(input as never, context);
  const inFull = async (input: Input, { service, workspace }: OperationContext<Node>): Promise<Input> => ({
    ...input,
    id: await fullRunId(service, workspace, input.id),
  });
  const handler = isStream(operation)
    ? async function* (input: Input, context: OperationContext<Node>) {
        yield* handle(await inFull(input, context), context) as AsyncIterable<unknown>;
      }
    : // A call with a full id reaches its run without a wait, so that calls keep their order.
      (input: Input, context: OperationContext<Node>) =>
        isShortId(input.id) ? inFull(input, context).then((full) => handle(full, context)) : handle(input, context);
  return { ...operation, handler };
}
