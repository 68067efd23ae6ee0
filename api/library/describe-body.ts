import { z } from 'zod';
import type { JsonObject } from '../../machines/json.ts';
import type { BodyDeclaration } from '../../machines/template/declaration.ts';
import type { BodyDescription } from '../engine.ts';

export function describeBody(key: string, body: BodyDeclaration): BodyDescription {
  const fixed = (keys: BodyDeclaration['reads']): readonly string[] | null =>
    typeof keys === 'function' ? null : (keys ?? []);
  return {
    key,
    description: body.description ?? null,
    config: body.config ? (z.toJSONSchema(body.config, { io: 'input', unrepresentable: 'any' }) as JsonObject) : null,
    reads: fixed(body.reads),
    writes: fixed(body.writes),
    routes: fixed(body.routes),
    outputKey: body.outputKey ?? null,
    endsRun: body.endsRun ?? false,
    supportsDryRun: body.supportsDryRun ?? false,
  };
}
