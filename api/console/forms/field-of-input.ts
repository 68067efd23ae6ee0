import { asText, type Json } from '../../../machines/json.ts';
import type { PipelineInput } from '../../../machines/template/model.ts';
import { brokenConstraint } from './constraints.ts';
import { optionsFor, readBoolean, readChoice, readNumber, readText } from './controls.ts';
import { fieldOfSchema } from './field-of-schema.ts';
import type { Entries, Field, Reading } from './form-field.ts';
import { idAt, type Place } from './place.ts';
import { SchemaDocument } from './schema.ts';

interface Context {
  entries: Entries;
  /** This is the value in the run that is being repeated. */
  earlier?: Json;
  /** The server uses this value if the input is left out. */
  fallback?: Json;
  repoIds?: readonly string[];
}

/** Works out the field for one of a template's inputs. */
export function fieldOfInput(input: PipelineInput, { entries, earlier, fallback, repoIds }: Context): Field {
  const { key, type, required = false, schema = true } = input;
  const document = new SchemaDocument(schema);
  const label = input.label || key;
  const initial = earlier ?? fallback;
  const place: Place = { document, entries, path: [key], label, isRequired: required, initial, refusesEmptyText: true };
  const field = type === 'json' ? fieldOfSchema(document.root, place) : fieldOfScalar(input, place);
  if (type === 'repo' && field.control.kind === 'line') field.control.suggestions = repoIds;

  // Empty text is a value only for an optional text input. Any other input that is left out gets its default.
  const keepsEmpty = !required && (type === 'text' || type === 'multiline');
  const isEmptied = field.value === undefined && field.problem === undefined && place.initial !== undefined;
  const fallsBack = isEmptied && !keepsEmpty && asText(fallback) !== '';
  return {
    ...field,
    value: isEmptied && keepsEmpty ? '' : field.value,
    problem: fallsBack
      ? `This cannot be empty, because the run would then get its default, ${asText(fallback)}.`
      : field.problem,
    help: input.helpText || field.help,
    placeholder: input.placeholder ?? field.placeholder,
  };
}

function fieldOfScalar(input: PipelineInput, place: Place): Field {
  const { document, label, isRequired } = place;
  const { control, value, problem } = readScalar(input, place);
  const missing = isRequired ? 'This is required.' : undefined;
  return {
    id: idAt(place, control.kind === 'line' ? 'text' : control.kind),
    label,
    isRequired,
    selectors: [],
    control,
    value,
    problem: problem ?? (value === undefined ? missing : brokenConstraint(document, document.root, value)),
  };
}

function readScalar({ type, options = [] }: PipelineInput, place: Place): Reading {
  switch (type) {
    case 'number':
      return readNumber(place, true);
    case 'boolean':
      return readBoolean(place);
    case 'select':
      return readChoice({ ...place, initial: asText(place.initial) || undefined }, optionsFor(options));
    default:
      return readText(place, type === 'multiline' ? 'text' : 'line');
  }
}
