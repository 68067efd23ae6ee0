import { RunchartError } from './errors.ts';
import { asText, type JsonObject, own } from './json.ts';
import { lookUp } from './lookup.ts';
import { adviceForMissingValue, fillPlaceholders } from './placeholders.ts';
import type { ConflictPolicy, PipelineDefinition } from './template/model.ts';

/**
 * This says where a run stands that does not hold its key. It is stored with its `onConflict` policy. Once that has been
 * applied it is `waiting` for its turn, or `dropped` if it has been told to end and will never get the key.
 */
export type KeyWait = ConflictPolicy | 'waiting' | 'dropped';

/** The key is stored in an index, whose entries have a bounded size. */
const maxKeyBytes = 1000;

/**
 * Gives the stored form of a run's concurrency key, which includes the template or group that the key belongs to. A dry
 * run has none. Throws `invalid-input` if the key cannot be rendered from the input.
 */
export function concurrencyKeyOf(
  { id, concurrency }: PipelineDefinition,
  { input, dryRun }: { input: JsonObject; dryRun: boolean },
): string | undefined {
  if (!concurrency || dryRun) return undefined;
  const refusal = (reason: string): RunchartError =>
    new RunchartError('invalid-input', `The concurrency key of "${id}" ${reason}`);
  const tooLong = (): RunchartError => refusal(`is over the limit of ${maxKeyBytes} bytes`);
  const rendered = fillPlaceholders(concurrency.key, (placeholder) => {
    const value = lookUp((name) => own(input, name), placeholder.key) ?? undefined;
    const text = asText(value);
    if (text.length > maxKeyBytes) throw tooLong();
    if (value !== undefined || placeholder.optional) return text;
    throw refusal(`needs "${placeholder.key}", which is not in the run's input. ${adviceForMissingValue(placeholder)}`);
  });
  // As JSON, the key has no character that a text column would refuse or replace.
  const key = JSON.stringify(rendered);
  if (new TextEncoder().encode(key).length > maxKeyBytes) throw tooLong();
  const { group } = concurrency;
  return `${group === undefined ? `template ${id}` : `group ${group}`}\n${key}`;
}

/** Gives a key as its template rendered it, from its stored form. */
export function renderedKeyOf(stored: string): string {
  return JSON.parse(stored.slice(stored.lastIndexOf('\n') + 1));
}
