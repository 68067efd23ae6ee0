// Turns an `anyOf`, a `oneOf` or a list of types into a choice of values, or into a selector of forms.
import { asText, type Json } from '../../../machines/json.ts';
import { typeNames } from '../../../machines/template/wording.ts';
import { optionsFor } from './controls.ts';
import type { Option, Selector } from './form-field.ts';
import { idAt, labelOfKey, type Place, textEntry } from './place.ts';
import {
  declaredKeysOf,
  keywordOf,
  listIn,
  onlyRequires,
  optionsOf,
  type Parts,
  requiredKeysOf,
  type SchemaDocument,
  textOf,
  typesOf,
} from './schema.ts';

/** Gives the lists of which a value must fit one schema. Each list is the schema's own, so it can be told by identity. */
export function alternativesIn(parts: Parts): (readonly Json[])[] {
  return parts.flatMap(({ anyOf, oneOf }) => [listIn(anyOf), listIn(oneOf)]).filter((list) => list.length > 0);
}

export function isNull(parts: Parts): boolean {
  return typesOf(parts).join() === 'null';
}

/** Gives all the values that a schema offers, also where each is an alternative with its own title. */
export function offeredBy(document: SchemaDocument, parts: Parts): Option[] | undefined {
  const listed = optionsOf(parts);
  if (listed) return optionsFor(listed);
  const branches = alternativesIn(parts)[0]
    ?.map((branch) => document.partsOf([branch]))
    .filter((branch) => !isNull(branch));
  if (!branches?.length || !branches.every(optionsOf)) return undefined;
  return branches.flatMap((branch) => {
    const options = optionsFor(optionsOf(branch) ?? []);
    return options.map(({ id, label }) => ({ id, label: (options.length === 1 && textOf(branch, 'title')) || label }));
  });
}

/**
 * Picks the alternative that the user has chosen, or else the first that fits the initial value, or else the first.
 * `branch` is undefined while none is picked. An optional field begins that way, so that it sends nothing unasked, and
 * so does a choice within itself, whose first alternative might never end.
 */
export function chooseAlternative(
  place: Place,
  list: readonly Json[],
  ordinal: number,
): { branch?: Parts; selector?: Selector } {
  const { document, initial, isRequired, outerChoices = [], given = {} } = place;
  const allowsGiven = (branch: Parts): boolean =>
    Object.entries(given).every(([key, value]) => document.fits(value, document.propertyOf(branch, key)));
  const branches = list
    .map((schema, index) => ({ id: String(index), parts: document.partsOf([schema]) }))
    .filter(({ parts }) => !isNull(parts) && allowsGiven(parts));
  // Alternatives that only require different properties have the same fields, so there is nothing to choose.
  const onlyRequire = branches.every(({ parts }) => onlyRequires(parts));
  if (branches.length < 2 || onlyRequire) return { branch: (branches.length === 1 && branches[0]?.parts) || [] };

  const sort = `alternative ${ordinal} of ${branches.map(({ id }) => id)}`;
  const entry = textEntry(place, sort);
  const mayBeEmpty = !isRequired || outerChoices.includes(list);
  const fitting = branches.find(({ parts }) => initial !== undefined && document.fits(initial, parts));
  const preset = fitting ?? (mayBeEmpty && initial === undefined ? undefined : branches[0]);
  const chosen = entry === undefined ? preset : branches.find(({ id }) => id === entry);
  const options = [
    ...(mayBeEmpty || !chosen ? [{ id: '', label: isRequired ? 'Choose…' : 'None' }] : []),
    ...branches.map(({ id, parts }) => ({ id, label: nameOf(place, parts) || `Option ${Number(id) + 1}` })),
  ];
  return { branch: chosen?.parts, selector: { id: idAt(place, sort), options, chosen: chosen?.id ?? '' } };
}

function nameOf({ document, given = {} }: Place, parts: Parts): string {
  const keys = [...new Set([...declaredKeysOf(parts), ...requiredKeysOf(parts)])].filter(
    (key) => !Object.hasOwn(given, key),
  );
  const tag = keys.map((key) => optionsOf(document.propertyOf(parts, key))).find((options) => options?.length === 1);
  const reference = asText(keywordOf(parts, '$ref')).split('/').at(-1);
  const [type = ''] = typesOf(parts);
  const name =
    asText(tag?.[0]) ||
    optionsOf(parts)?.map(asText).join(', ') ||
    (reference !== '#' && reference) ||
    keys.join(', ') ||
    textOf(parts, 'format') ||
    typeNames[type];
  return textOf(parts, 'title') || (name ? labelOfKey(name) : '');
}
