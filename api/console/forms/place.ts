import type { Json } from '../../../machines/json.ts';
import type { Entries } from './form-field.ts';
import type { SchemaDocument } from './schema.ts';

/** Says where in a form a field is, and what the fields around it have decided for it. */
export interface Place {
  document: SchemaDocument;
  entries: Entries;
  path: readonly string[];
  label: string;
  isRequired: boolean;
  /** The field shows this until the user changes it. Without it, the schema's `default` is shown. */
  initial?: Json;
  /** The server would take empty text here for a missing value, whatever the schema allows. */
  refusesEmptyText?: boolean;
  /** The field belongs to an alternative, so a single allowed value only names that alternative. */
  isInAlternative?: boolean;
  /** These are the lists of alternatives that the fields around this one have chosen from. */
  outerChoices?: readonly (readonly Json[])[];
  /** These properties get their values from elsewhere, as `decision` does from the button that is pressed. */
  given?: Readonly<Record<string, Json>>;
}

/** Each sort of control at a place has an entry of its own, so that trying another alternative loses nothing. */
export function idAt({ path }: Place, sort: string): string {
  return JSON.stringify([...path, sort]);
}

export function textEntry(place: Place, sort: string): string | undefined {
  const entry = place.entries[idAt(place, sort)];
  return typeof entry === 'string' ? entry : undefined;
}

export function listEntry(place: Place, sort: string): readonly string[] | undefined {
  const entry = place.entries[idAt(place, sort)];
  return typeof entry === 'string' ? undefined : entry;
}

export function placeIn(parent: Place, key: string, own: Pick<Place, 'label' | 'isRequired' | 'initial'>): Place {
  const { document, entries, outerChoices, path } = parent;
  return { document, entries, outerChoices, path: [...path, key], ...own };
}

export function labelOfKey(key: string): string {
  return key.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase()) || '""';
}
