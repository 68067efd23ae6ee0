import { useMemo } from 'react';
import type { JsonObject } from '../../../machines/json.ts';
import { once, useLive } from '../client/use-live.ts';
import { SchemaDocument } from '../forms/schema.ts';

/** Gives the JSON Schema of a template once it has loaded. It comes from the server, which knows its own bodies. */
export function useTemplateSchema(): SchemaDocument | undefined {
  const { value } = useLive<JsonObject>('schemas/template', once);
  return useMemo(() => value && new SchemaDocument(value), [value]);
}
