import { z } from 'zod';
import type { JsonObject } from '../../machines/json.ts';
import type { Body } from '../../runtime/contract/body.ts';
import type { BodyDescription } from '../engine.ts';

export function describeBody(key: string, body: Body): BodyDescription {
  const fixed = (keys: Body['reads']): readonly string[] | null => (typeof keys === 'function' ? null : (keys ?? []));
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
