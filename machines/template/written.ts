import { isObject, type Json, type JsonObject, own } from '../json.ts';

export interface Position {
  line: number;
  column: number;
}

export type Path = readonly PropertyKey[];

/**
 * A `Written` is a value in a template together with its position in the text, so that errors can point at it. A
 * template that was given as an object has only `value`.
 */
export interface Written {
  value: Json | undefined;
  position?: Position;
  /** This is the position of the value's key, if it has one. */
  keyPosition?: Position;
  /**
   * An unquoted YAML scalar can be read in two ways: `3.10` is text or a number. `value` holds one, and this the other.
   */
  otherReading?: string | number;
  /** This is a text as it stands in the template, with its quotes and indentation. */
  source?: string;
  members?: ReadonlyMap<string, Written>;
}

/** Returns the value at a path. A missing value gets the position of its nearest ancestor that exists. */
export function at(written: Written, ...path: Path): Written {
  return path.reduce<Written>((parent, key) => {
    const { value, members, position } = parent;
    const member = typeof value === 'object' && value !== null ? own(value as JsonObject, String(key)) : undefined;
    return members?.get(String(key)) ?? { value: member, position };
  }, written);
}

export function membersOf(written: Written): [string, Written][] {
  return isObject(written.value) ? Object.keys(written.value).map((key) => [key, at(written, key)]) : [];
}

export function itemsOf(written: Written): Written[] {
  return Array.isArray(written.value) ? written.value.map((_, index) => at(written, index)) : [];
}

/** Builds an object from these members, at the position of `place`. */
export function objectOf(members: Iterable<readonly [string, Written]>, place: Omit<Written, 'value'>): Written {
  const present = new Map([...members].filter(([, member]) => member.value !== undefined));
  const value = Object.fromEntries([...present].map(([key, member]) => [key, member.value as Json]));
  return { position: place.position, keyPosition: place.keyPosition, value, members: present };
}

export function listOfItems(items: readonly Written[], place: Omit<Written, 'value'>): Written {
  return {
    position: place.position,
    keyPosition: place.keyPosition,
    value: items.map((item) => item.value ?? null),
    members: new Map(items.map((item, index) => [String(index), item])),
  };
}

/** Returns a copy with each member changed. An object loses a member whose value becomes undefined. */
export function mapMembers(written: Written, change: (member: Written, key: string) => Written): Written {
  if (Array.isArray(written.value)) {
    return listOfItems(
      itemsOf(written).map((item, index) => change(item, String(index))),
      written,
    );
  }
  if (!isObject(written.value)) return written;
  return objectOf(
    membersOf(written).map(([key, member]) => [key, change(member, key)]),
    written,
  );
}

/** Reads an unquoted scalar, or each one in a list, as this type if YAML allows that reading. */
export function readAs(type: 'string' | 'number', written: Written): Written {
  if (Array.isArray(written.value)) return mapMembers(written, (item) => readAs(type, item));
  const { otherReading, ...rest } = written;
  return typeof otherReading === type ? { ...rest, value: otherReading } : written;
}

/** Returns every text in a value, at any depth. */
export function textsIn(written: Written): Written[] {
  if (typeof written.value === 'string') return [written];
  return [...itemsOf(written), ...membersOf(written).map(([, member]) => member)].flatMap(textsIn);
}

/**
 * Returns a text with the position of the character at `offset`. Quotes, escapes and indentation only add characters to
 * a text's source, so its visible characters are looked for there in order.
 */
export function atOffset(written: Written, offset: number): Written {
  const { value, source, position } = written;
  if (typeof value !== 'string' || source === undefined || !position) return written;
  let index = (/^(?:["']|[|>].*)/.exec(source)?.[0].length ?? 0) - 1;
  for (const character of value.slice(0, offset + 1).replace(/\s/g, '')) {
    index = source.indexOf(character, index + 1);
    if (index < 0) return written;
  }
  const lines = source.slice(0, Math.max(index, 0)).split('\n');
  const column = (lines.length > 1 ? 1 : position.column) + (lines.at(-1)?.length ?? 0);
  return { ...written, position: { line: position.line + lines.length - 1, column } };
}

export function isGiven({ value }: Written): boolean {
  return value !== undefined && value !== null;
}

export function atKey(written: Written): Written {
  return { ...written, position: written.keyPosition ?? written.position };
}
