import type { z } from 'zod';
import { RunchartError } from '../../machines/errors.ts';
import type { OperationRoute } from '../../runtime/contract/operation-route.ts';

/**
 * The route of an operation that saves the record in one field of its input. The record's id is in the path, and the
 * body may repeat it.
 */
export function putById<Field extends string>(
  path: string,
  bodyField: Field,
  body: z.ZodType,
): OperationRoute<Record<Field, { id: string }>> {
  return {
    method: 'put',
    path,
    body,
    bodyField,
    async serve({ params: { id }, input, run }) {
      const record = input[bodyField];
      if (record.id !== undefined && record.id !== id) {
        throw new RunchartError(
          'invalid-input',
          `The body has the id ${JSON.stringify(record.id)}, and the path "${id}"`,
        );
      }
      return Response.json(await run({ ...input, [bodyField]: { ...record, id } }));
    },
    remote: async ({ [bodyField]: record }, send) =>
      (await send({ params: { id: record.id }, body: JSON.stringify(record) })).body,
  };
}
