import type { Json } from '../../../machines/json.ts';

/** This is what the user has entered, by the id of each control. A control with no entry shows its initial value. */
export type Entries = Readonly<Record<string, string | readonly string[]>>;

export interface Option {
  /** This is what the control's entry holds when the option is chosen. */
  id: string;
  label: string;
}

/** A selector picks one of the alternatives of an `anyOf`, a `oneOf` or a list of types. */
export interface Selector {
  id: string;
  options: Option[];
  chosen: string;
}

export type Control =
  | { kind: 'line' | 'text' | 'number' | 'json'; text: string; suggestions?: readonly string[] }
  | { kind: 'checkbox'; isChecked: boolean }
  | { kind: 'choice'; options: Option[]; chosen: string }
  | { kind: 'choices'; options: Option[]; chosen: readonly string[] }
  /** An optional group has no fields until the user adds it. `toggle` is what its button does next. */
  | { kind: 'group'; fields: Field[]; toggle?: 'add' | 'remove' }
  | { kind: 'list'; fields: Field[]; itemIds: readonly string[]; canAdd: boolean }
  /** Nothing can be entered, because no alternative is chosen or the chosen one leaves only one value. */
  | { kind: 'fixed' };

/** A control with the value that it stands for, or with what is wrong with it. */
export interface Reading {
  control: Control;
  /** This is undefined while the field is empty. */
  value?: Json;
  problem?: string;
}

/** A field is one part of a form as it is now. It is worked out anew from the schema and the entries at each change. */
export interface Field extends Reading {
  /** This is the key of the control's entry. */
  id: string;
  label: string;
  isRequired: boolean;
  /** This replaces the remark "optional". */
  remark?: string;
  help?: string;
  placeholder?: string;
  selectors: Selector[];
  /** A required text field has this checkbox while it is empty, if its schema allows empty text. */
  leaveEmpty?: { id: string; isChecked: boolean };
}

/** Lists the fields that have a problem, at any depth. */
export function faultyFields(fields: readonly Field[]): Field[] {
  return fields.flatMap((field) => [
    ...(field.problem === undefined ? [] : [field]),
    ...('fields' in field.control ? faultyFields(field.control.fields) : []),
  ]);
}
