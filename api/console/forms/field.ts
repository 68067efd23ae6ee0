import { asText, isObject, type Json, type JsonObject } from '../../../machines/json.ts';
import { parseJson } from '../../../machines/parse-json.ts';
import type { JsonSchema, PipelineInput } from '../../../machines/template/model.ts';

/** One control of a form, whether a template's input or a schema's property asks for it. */
export interface Field {
  key: string;
  label: string;
  kind: 'text' | 'multiline' | 'number' | 'checkbox' | 'choice' | 'choices' | 'json';
  required?: boolean;
  help?: string;
  placeholder?: string;
  initial?: Json;
  /** These are the allowed values of a `choice` or `choices` field. For a `text` field they are suggestions. */
  options?: readonly Json[];
}

export function fieldOfInput(input: PipelineInput, repoIds: string[]): Field {
  const { key, type, required, helpText, placeholder, defaultValue, options } = input;
  const field = { key, label: input.label || key, required, help: helpText, placeholder, initial: defaultValue };
  if (type === 'repo') return { ...field, kind: 'text', options: repoIds };
  if (type === 'boolean') return { ...field, ...yesOrNo(field) };
  if (type === 'json' && !helpText && input.schema) field.help = `It must fit ${JSON.stringify(input.schema)}`;
  return { ...field, kind: type === 'select' ? 'choice' : type, options };
}

/** A field for each property, or undefined unless the schema is that of an object with named properties. */
export function fieldsOfSchema(schema: JsonSchema): Field[] | undefined {
  if (!isObject(schema) || !isObject(schema.properties)) return undefined;
  const required: string[] = Array.isArray(schema.required) ? schema.required : [];
  const properties = new Map<string, Json>(Object.entries(schema.properties));
  for (const key of required) if (!properties.has(key)) properties.set(key, true);
  return [...properties].map(([key, property]) => fieldOfSchema(key, property, required.includes(key)));
}

/** A property that no control fits is typed in as JSON. The server validates the answer either way. */
export function fieldOfSchema(key: string, schema: Json, required: boolean): Field {
  const { title, description, type, items, default: initial, ...rest }: JsonObject = isObject(schema) ? schema : {};
  const label = asText(title) || key.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase());
  const field = { key, label, required, help: asText(description), initial };
  const options = rest.const === undefined ? rest.enum : [rest.const];
  if (Array.isArray(options)) return { ...field, kind: 'choice', options };
  if (isObject(items) && Array.isArray(items.enum)) return { ...field, kind: 'choices', options: items.enum };
  switch (
    [type]
      .flat()
      .filter((each) => each !== 'null')
      .join()
  ) {
    case 'string':
      return { ...field, kind: rest.format || rest.pattern ? 'text' : 'multiline', placeholder: asText(rest.format) };
    case 'number':
    case 'integer':
      return { ...field, kind: 'number' };
    case 'boolean':
      return { ...field, ...yesOrNo(field) };
    default:
      return {
        ...field,
        kind: 'json',
        help: field.help || (isObject(schema) ? `It must fit ${JSON.stringify(schema)}` : ''),
      };
  }
}

/** A checkbox cannot be left unanswered, so it is used only for a field that always has a value. */
function yesOrNo({ required, initial }: Partial<Field>): Pick<Field, 'kind' | 'options'> {
  return required || initial !== undefined ? { kind: 'checkbox' } : { kind: 'choice', options: [true, false] };
}

/** A control named after a key could shadow one of the form's own properties, so its name is derived from the key. */
export function controlName({ key }: Field): string {
  return `field ${JSON.stringify(key)}`;
}

/** Reads the entered values, without the empty fields. It throws, naming the field, if one is not valid JSON. */
export function readFields(fields: readonly Field[], form: HTMLFormElement): JsonObject {
  const data = new FormData(form);
  const entries = fields.map((field) => [field.key, readField(field, data.getAll(controlName(field)).map(String))]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function readField({ kind, label, required, options = [] }: Field, entered: string[]): Json | undefined {
  const [text = ''] = entered;
  if (kind === 'checkbox') return entered.length > 0;
  if (kind === 'choices' && (required || text)) return options.filter((_, index) => entered.includes(String(index)));
  if (text === '') return undefined;
  if (kind === 'choice') return options[Number(text)];
  // An integer too large for a double keeps its digits.
  if (kind === 'number') return /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? text : Number(text);
  if (kind !== 'json') return text;
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`${label} is not JSON: ${(error as Error).message}`);
  }
}

/** Parses a field that must hold a JSON object unless it is empty. */
export function readObject(field: Field, form: HTMLFormElement): JsonObject {
  const value = readFields([field], form)[field.key] ?? {};
  if (!isObject(value)) throw new Error(`${field.label} must be a JSON object, such as {"key": "value"}`);
  return value;
}
