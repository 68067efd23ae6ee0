import { asText, isObject, type Json, type JsonObject } from '../../../machines/json.ts';
import { alternativesIn, chooseAlternative, isNull, offeredBy } from './alternatives.ts';
import { brokenConstraint, formatExamples } from './constraints.ts';
import { readList, readObject } from './containers.ts';
import { readBoolean, readChoice, readJson, readNumber, readText } from './controls.ts';
import type { Field, Reading, Selector } from './form-field.ts';
import { idAt, type Place, textEntry } from './place.ts';
import { declaredKeysOf, entriesIn, isConditional, keywordOf, type Parts, textOf, typesOf } from './schema.ts';

/** A schema that requires itself would never end, so a value below this depth is typed in as JSON. */
const maxDepth = 12;

/** Works out the field for a value that must fit these schemas, from what has been entered so far. */
export function fieldOfSchema(stated: Parts, place: Place): Field {
  const { document } = place;
  const isNullable =
    typesOf(stated).includes('null') ||
    alternativesIn(stated).some((list) => list.some((branch) => isNull(document.partsOf([branch]))));
  // A field that may be null is left empty to say so.
  const here: Place = {
    ...place,
    isRequired: place.isRequired && !isNullable,
    initial: (place.initial === undefined ? keywordOf(stated, 'default') : place.initial) ?? undefined,
  };
  const { parts, selectors, reading } = settle(stated, here);
  const { control } = reading;

  let { value, problem } = reading;
  // An empty field is left out, unless it began as empty text or the user says that it is meant to be empty.
  const mayBeEmpty = isEmptyText(reading) && document.fits('', parts);
  const leaveEmpty =
    mayBeEmpty && here.isRequired && here.initial !== '' && !place.refusesEmptyText
      ? { id: idAt(place, 'empty'), isChecked: textEntry(place, 'empty') === 'true' }
      : undefined;
  if (mayBeEmpty && (here.initial === '' || leaveEmpty?.isChecked)) value = '';
  if (value !== undefined) problem ??= brokenConstraint(document, parts, value);
  // An optional list that may not be empty is left out once it has been emptied.
  if (!here.isRequired && Array.isArray(value) && value.length === 0 && problem) value = problem = undefined;
  if (value === undefined && here.isRequired) problem ??= 'This is required.';
  if (value === undefined && isNullable && (place.isRequired || place.initial === null)) value = null;

  const hint =
    control.kind === 'json' && parts.length > 0 ? `It is JSON, and must fit ${JSON.stringify(parts[0])}` : '';
  return {
    id: idAt(place, control.kind === 'line' ? 'text' : control.kind),
    label: place.label,
    isRequired: here.isRequired,
    help: textOf(parts, 'description') || (Object.keys(parts[0] ?? {}).length > 0 ? hint : ''),
    placeholder: formatExamples[textOf(parts, 'format')],
    selectors,
    leaveEmpty,
    control,
    value,
    problem,
  };
}

function isEmptyText({ control }: Reading): boolean {
  return (control.kind === 'line' || control.kind === 'text') && control.text === '';
}

/** Adds the chosen alternatives and the conditions that hold, one at a time, since each may bring further ones. */
function settle(stated: Parts, place: Place): { parts: Parts; selectors: Selector[]; reading: Reading } {
  let parts = stated;
  let here = place;
  const selectors: Selector[] = [];
  const settled = new Set<readonly Json[] | JsonObject>();
  const add = (more: Parts): void => {
    parts = [...new Set([...parts, ...more])];
  };
  for (;;) {
    const types = typesOf(parts).filter(
      (type, _, all) => type !== 'null' && !(type === 'integer' && all.includes('number')),
    );
    const list = offeredBy(place.document, parts)
      ? undefined
      : (alternativesIn(parts).find((each) => !settled.has(each)) ??
        (types.length > 1 ? types.map((type) => ({ type })) : undefined));
    if (list) {
      const { branch, selector } = chooseAlternative(here, list, selectors.length);
      if (selector) selectors.push(selector);
      if (!branch) return { parts, selectors, reading: { control: { kind: 'fixed' } } };
      settled.add(list);
      add(branch);
      if (selector) {
        // The selector is what leaves an optional field out, so the chosen alternative needs no button to add it.
        const outerChoices = [...(here.outerChoices ?? []), list];
        here = { ...here, isRequired: true, isInAlternative: true, outerChoices, initial: initialFor(here, parts) };
      }
      continue;
    }
    const reading = read(parts, here, types[0]);
    const conditional = parts.find((part) => isConditional(part) && !settled.has(part));
    if (!conditional || reading.value === undefined) return { parts, selectors, reading };
    settled.add(conditional);
    add(place.document.consequencesOf(conditional, reading.value));
  }
}

/** Gives as much of the initial value as belongs in the chosen alternative. */
function initialFor({ document, initial }: Place, parts: Parts): Json | undefined {
  if (initial === undefined || document.fits(initial, parts)) return initial;
  const type = typesOf(parts);
  if (type.length > 0 && !document.fits(initial, [{ type }])) return undefined;
  const declared = declaredKeysOf(parts);
  return isObject(initial) ? Object.fromEntries(entriesIn(initial).filter(([key]) => declared.includes(key))) : initial;
}

function read(parts: Parts, place: Place, type: string | undefined): Reading {
  const offered = offeredBy(place.document, parts);
  if (offered) {
    const [only, other] = offered;
    const value: Json | undefined = only && !other ? JSON.parse(only.id) : undefined;
    // A single `true` asks for a confirmation, which must come from the user.
    const isTag = place.isInAlternative && value !== undefined && value !== true;
    return isTag ? { control: { kind: 'fixed' }, value } : readChoice(place, offered);
  }
  const isTooDeep = place.path.length > maxDepth;
  switch (type) {
    case 'string':
      return readText(place, asText(keywordOf(parts, 'format') ?? keywordOf(parts, 'pattern')) ? 'line' : 'text');
    case 'number':
    case 'integer':
      return readNumber(place);
    case 'boolean':
      return readBoolean(place);
    case 'object':
      return isTooDeep ? readJson(place) : readObject(parts, place, fieldOfSchema);
    case 'array':
      return isTooDeep ? readJson(place) : readList(parts, place, fieldOfSchema);
    default:
      return readJson(place);
  }
}
