import { isObject } from '../../../machines/json.ts';
import { alternativesIn, offeredBy } from '../forms/alternatives.ts';
import { fieldOfSchema } from '../forms/field-of-schema.ts';
import type { Entries, Field, Selector } from '../forms/form-field.ts';
import type { Parts, SchemaDocument } from '../forms/schema.ts';

/** This is the answer that one button would send. Without a `decision`, the button is the form's only one. */
export interface Answer {
  decision?: string;
  field: Field;
}

/** Works out the answer for each decision. They may differ in their fields, as under `if` and `then`. */
export function answersOf(document: SchemaDocument, entries: Entries): Answer[] {
  const place = { document, entries, path: [], label: 'Answer', isRequired: true };
  const decisions = decisionsIn(document, document.root, new Set());
  if (!decisions.includes('approved') || !decisions.includes('rejected'))
    return [{ field: fieldOfSchema(document.root, place) }];
  return decisions.map((decision) => ({
    decision,
    field: fieldOfSchema(document.root, { ...place, given: { decision } }),
  }));
}

function decisionsIn(document: SchemaDocument, parts: Parts, seen: Set<unknown>): string[] {
  const offered = offeredBy(document, document.propertyOf(parts, 'decision'));
  if (offered?.length) return offered.map(({ id }) => JSON.parse(id)).filter((value) => typeof value === 'string');
  const branches = alternativesIn(parts)
    .flat()
    .filter((branch) => isObject(branch) && !seen.has(branch) && seen.add(branch));
  return [...new Set(branches.flatMap((branch) => decisionsIn(document, document.partsOf([branch]), seen)))];
}

/** An answer that is an object is shown as its fields, with no group around them. */
function fieldsOf({ field }: Answer): Field[] {
  return field.control.kind === 'group' && field.isRequired ? field.control.fields : [field];
}

const verbs = new Map([
  ['approved', 'approve'],
  ['rejected', 'reject'],
]);

/** Puts the fields of all the answers into one form. Only the answer that the user tried to send shows its problems. */
export function formOf(answers: Answer[], tried: Answer | undefined): { selectors: Selector[]; fields: Field[] } {
  const uses = answers.flatMap((answer) => fieldsOf(answer).map((field) => ({ answer, field })));
  const namesOf = (some: typeof uses): string =>
    some.map(({ answer: { decision = '' } }) => verbs.get(decision) ?? `choose "${decision}"`).join(' or ');

  const usesById = new Map<string, typeof uses>();
  for (const use of uses) usesById.set(use.field.id, [...(usesById.get(use.field.id) ?? []), use]);

  const fields = [...usesById.values()].map((same): Field => {
    const own = same.find(({ answer }) => answer === tried);
    // A field that one decision would send empty must show that, whichever decision it is drawn for.
    const { leaveEmpty } = same.find(({ field }) => field.leaveEmpty)?.field ?? {};
    const field = { ...(own?.field ?? withoutProblems((same[0] as (typeof uses)[number]).field)), leaveEmpty };
    const needing = same.filter(({ field }) => field.isRequired);
    if (needing.length > 0 && needing.length < answers.length)
      return { ...field, remark: `needed to ${namesOf(needing)}` };
    return same.length < answers.length ? { ...field, remark: `sent only if you ${namesOf(same)}` } : field;
  });
  const selectors = answers.flatMap(({ field }) => (fieldsOf({ field })[0] === field ? [] : field.selectors));
  return { fields, selectors: [...new Map(selectors.map((selector) => [selector.id, selector])).values()] };
}

function withoutProblems({ problem, control, ...field }: Field): Field {
  return {
    ...field,
    control: 'fields' in control ? { ...control, fields: control.fields.map(withoutProblems) } : control,
  };
}
