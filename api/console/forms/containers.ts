// Reads the controls that hold other fields: the groups that stand for objects, and lists.
import { asText, isObject, type Json, type JsonObject, own } from '../../../machines/json.ts';
import { offeredBy } from './alternatives.ts';
import { readChoices, readJson } from './controls.ts';
import type { Field, Reading } from './form-field.ts';
import { labelOfKey, listEntry, type Place, placeIn, textEntry } from './place.ts';
import {
  declaredKeysOf,
  entriesIn,
  keywordOf,
  listIn,
  optionsOf,
  type Parts,
  requiredKeysOf,
  textOf,
} from './schema.ts';

type FieldOf = (parts: Parts, place: Place) => Field;

export function readObject(parts: Parts, place: Place, fieldOf: FieldOf): Reading {
  const { document, initial, given = {} } = place;
  const required = requiredKeysOf(parts);
  const named = new Set([...declaredKeysOf(parts), ...required]);
  const further = furtherSchemaOf(parts);
  if ((named.size === 0 && !further) || (initial !== undefined && !isObject(initial))) return readJson(place);
  const isAdded = place.isRequired || (textEntry(place, 'group') ?? String(initial !== undefined)) === 'true';
  if (!isAdded) return { control: { kind: 'group', fields: [], toggle: 'add' } };

  const unnamed = entriesIn(initial).filter(([key]) => !named.has(key));
  // A key of the initial value that the schema does not name gets a field too, so that it is not dropped unseen.
  const keys = [...named, ...(further ? [] : unnamed.map(([key]) => key))];
  const members = keys.flatMap((key): [string, Field][] => {
    const property = document.propertyOf(parts, key);
    if (Object.hasOwn(given, key) || optionsOf(property)?.length === 0) return [];
    const inner = placeIn(place, key, {
      label: textOf(property, 'title') || labelOfKey(key),
      isRequired: required.includes(key),
      initial: isObject(initial) ? own(initial, key) : undefined,
    });
    return [[key, fieldOf(property, { ...inner, isInAlternative: place.isInAlternative })]];
  });
  const fields = members.map(([, field]) => field);
  const pairs = members.flatMap(([key, { value }]): [string, Json][] => (value === undefined ? [] : [[key, value]]));

  if (further) {
    const rows = fieldOfPairs(further, unnamed, place, fieldOf);
    const added = listIn(rows.value).flatMap((row): [string, Json][] => {
      const { name, value } = row as JsonObject;
      return name === undefined || value === undefined ? [] : [[asText(name), value]];
    });
    const names = [...pairs, ...added].map(([key]) => key);
    const repeated = names.find((key, index) => names.indexOf(key) < index);
    fields.push(repeated === undefined ? rows : { ...rows, problem: `The name "${repeated}" is used twice.` });
    pairs.push(...added);
  }
  const toggle = place.isRequired ? undefined : 'remove';
  return { control: { kind: 'group', fields, toggle }, value: { ...given, ...Object.fromEntries(pairs) } };
}

/** Gives the schema of the properties whose names the user chooses, if the object invites any. */
function furtherSchemaOf(parts: Parts): Json | undefined {
  const schemas = parts.flatMap(({ additionalProperties, patternProperties }) => [
    ...entriesIn(patternProperties).map(([, schema]) => schema),
    ...(isObject(additionalProperties) ? [additionalProperties] : []),
  ]);
  return schemas.length > 1 ? { anyOf: schemas } : schemas[0];
}

function fieldOfPairs(valueSchema: Json, initial: [string, Json][], place: Place, fieldOf: FieldOf): Field {
  const items = {
    title: 'Entry',
    required: ['name', 'value'],
    properties: { name: { type: 'string' }, value: valueSchema },
  };
  const rows = initial.map(([name, value]) => ({ name, value }));
  return fieldOf(
    [{ type: 'array', items }],
    placeIn(place, '\0entries', { label: 'Entries', isRequired: true, initial: rows }),
  );
}

export function readList(parts: Parts, place: Place, fieldOf: FieldOf): Reading {
  const { document, initial } = place;
  const tupleLength = Math.max(...parts.map(({ prefixItems, items }) => listIn(prefixItems ?? items).length));
  const firstItem = document.itemOf(parts, 0);
  if (firstItem.length === 0 || (initial !== undefined && !Array.isArray(initial))) return readJson(place);
  const offered = tupleLength === 0 && offeredBy(document, firstItem);
  if (offered) return readChoices(place, offered);

  const entry = listEntry(place, 'list');
  const fewest = place.isRequired ? Math.min(Math.max(tupleLength, Number(keywordOf(parts, 'minItems') ?? 0)), 20) : 0;
  // An item keeps its id when another is removed. The ids of the initial items are their indices.
  const itemIds =
    entry ?? Array.from({ length: Array.isArray(initial) ? initial.length : fewest }, (_, index) => String(index));
  const fields = itemIds.map((id, index) => {
    const item = document.itemOf(parts, index);
    const title = textOf(item, 'title');
    const label = title && index < tupleLength ? title : `${title || place.label} ${index + 1}`;
    return fieldOf(item, placeIn(place, id, { label, isRequired: true, initial: listIn(initial)[Number(id)] }));
  });
  const isFull =
    fields.length >= Number(keywordOf(parts, 'maxItems') ?? Infinity) ||
    optionsOf(document.itemOf(parts, fields.length))?.length === 0;
  const isUntouched = entry === undefined && initial === undefined && !place.isRequired;
  return {
    control: { kind: 'list', fields, itemIds, canAdd: !isFull },
    value: isUntouched ? undefined : fields.map(({ value }) => value ?? null),
  };
}
