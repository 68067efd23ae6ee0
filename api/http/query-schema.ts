import { z } from 'zod';
import { parseJson } from '../../machines/parse-json.ts';

const jsonText = z.string().transform((text, check) => {
  try {
    return parseJson(text);
  } catch {
    check.addIssue({ code: 'custom', message: 'Expected a JSON object' });
    return z.NEVER;
  }
});

const wrappers = ['optional', 'nullable', 'default', 'prefault', 'readonly'];

/**
 * The schema of the query parameter for one field of an operation's input. A query holds only text, so numbers,
 * booleans and objects are converted. Other text is left for the operation to check, and so are defaults.
 */
export function queryParameter(field: z.ZodType): z.ZodType {
  let inner = field;
  while (wrappers.includes(inner.def.type)) inner = (inner as z.ZodOptional<z.ZodType>).unwrap();
  const parameter = field.safeParse(undefined).success ? fromText(inner).optional() : fromText(inner);
  const description = field.description ?? inner.description;
  return description ? parameter.describe(description) : parameter;
}

function fromText(schema: z.ZodType): z.ZodType {
  if (schema.meta()?.type === 'object') return jsonText;
  switch (schema.def.type) {
    case 'number':
      return (schema as z.ZodNumber).clone({ ...(schema as z.ZodNumber).def, coerce: true });
    case 'boolean':
      return z.stringbool();
    case 'enum':
      return schema;
    default:
      return z.string();
  }
}
