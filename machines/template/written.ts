import { isObject, type Json, type JsonObject, own } from '../json.ts';

export interface Position {
  line: number;
  column: number;
}

export type Path = readonly PropertyKey[];

/** A value of a template, with what its text knew about it. A template that came as an object has only `value`. */
export interface Written {
  value: Json | undefined;
  position?: Position;
  /** Where its key stands, if it has one. */
  keyPosition?: Position;
  /** YAML lets a bare word be read in two ways: `3.10` is that text or a number. This is the way that `value` is not. */
  otherReading?: string | number;
  members?: ReadonlyMap<string, Written>;
}

/** What stands at a path. What is missing takes the position of the nearest thing that is there. */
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

/** An object of these members, standing where `place` does. */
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

/** A copy with each member changed. A member whose value becomes undefined leaves its object. */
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

/** A bare word, or those in a list, read as this type where YAML allows that. */
export function readAs(type: 'string' | 'number', written: Written): Written {
  if (Array.isArray(written.value)) return mapMembers(written, (item) => readAs(type, item));
  const { otherReading, ...rest } = written;
  return typeof otherReading === type ? { ...rest, value: otherReading } : written;
}

export function isGiven({ value }: Written): boolean {
  return value !== undefined && value !== null;
}

export function atKey(written: Written): Written {
  return { ...written, position: written.keyPosition ?? written.position };
}
