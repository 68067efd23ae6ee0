// Reads the controls that hold no other fields.
import { asNumber, asText, type Json } from '../../../machines/json.ts';
import { parseJson } from '../../../machines/parse-json.ts';
import type { Option, Reading } from './form-field.ts';
import { listEntry, type Place, textEntry } from './place.ts';
import { listIn } from './schema.ts';

export function readText(place: Place, kind: 'line' | 'text'): Reading {
  const initial = asText(place.initial);
  const text = textEntry(place, 'text') ?? initial;
  // A control of one line would drop the line breaks of its initial value.
  return { control: { kind: initial.includes('\n') ? 'text' : kind, text }, value: text || undefined };
}

/** With `keepsDigits`, an integer that a double cannot hold becomes text. Otherwise it is refused, and never rounded. */
export function readNumber(place: Place, keepsDigits = false): Reading {
  const text = textEntry(place, 'number') ?? asText(place.initial);
  const control = { kind: 'number', text } as const;
  if (text.trim() === '') return { control };
  const digits = /^\+?(-?\d+)(\.0*)?$/.exec(text.trim())?.[1];
  if (digits !== undefined && !Number.isSafeInteger(Number(digits))) {
    const problem = `This number cannot be kept exactly. The limit is ${Number.MAX_SAFE_INTEGER}.`;
    return keepsDigits ? { control, value: digits } : { control, problem };
  }
  const value = asNumber(text);
  return value === undefined ? { control, problem: 'This must be a number, such as 12 or 0.5.' } : { control, value };
}

export function readJson(place: Place): Reading {
  const text = textEntry(place, 'json') ?? JSON.stringify(place.initial, null, 2) ?? '';
  const control = { kind: 'json', text } as const;
  try {
    return { control, value: text.trim() === '' ? undefined : parseJson(text) };
  } catch (error) {
    return { control, problem: `This is not JSON: ${(error as Error).message}` };
  }
}

/** A checkbox cannot be left unanswered, so it is used only for a field that always has a value. */
export function readBoolean(place: Place): Reading {
  const { isRequired, initial } = place;
  if (initial === undefined ? !isRequired : typeof initial !== 'boolean')
    return readChoice(place, optionsFor([true, false]));
  const isChecked = (textEntry(place, 'checkbox') ?? asText(initial)) === 'true';
  return { control: { kind: 'checkbox', isChecked }, value: isChecked };
}

export function readChoice(place: Place, offered: Option[]): Reading {
  const chosen = textEntry(place, 'choice') ?? JSON.stringify(place.initial ?? undefined) ?? '';
  const { options, problem } = withStale(offered, chosen === '' ? [] : [chosen]);
  return {
    control: { kind: 'choice', options, chosen },
    problem,
    value: chosen === '' ? undefined : JSON.parse(chosen),
  };
}

export function readChoices(place: Place, offered: Option[]): Reading {
  const entry = listEntry(place, 'choices');
  const chosen = entry ?? listIn(place.initial).map((item) => JSON.stringify(item));
  const { options, problem } = withStale(offered, chosen);
  const isUntouched = entry === undefined && place.initial === undefined && !place.isRequired;
  const value = isUntouched ? undefined : chosen.map((id): Json => JSON.parse(id));
  return { control: { kind: 'choices', options, chosen }, problem, value };
}

export function optionsFor(values: readonly Json[]): Option[] {
  const labelOf = (value: Json): string =>
    typeof value === 'boolean' ? (value ? 'Yes' : 'No') : asText(value) || JSON.stringify(value);
  return values.map((value) => ({ id: JSON.stringify(value), label: labelOf(value) }));
}

/** An earlier choice that is no longer offered stays in sight as an error, so that no other is sent in its place. */
function withStale(offered: Option[], chosen: readonly string[]): { options: Option[]; problem?: string } {
  const stale = [...new Set(chosen)].filter((id) => !offered.some((option) => option.id === id));
  if (stale.length === 0) return { options: offered };
  return {
    options: [...offered, ...stale.map((id) => ({ id, label: `${asText(JSON.parse(id))} (no longer offered)` }))],
    problem: `${stale.join(', ')} is no longer offered. Choose again.`,
  };
}
