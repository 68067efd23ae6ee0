import { schemaProblem } from '../json-schema.ts';
import { resolveSchemaScalars } from './config.ts';
import { compact, readFields, readList } from './fields.ts';
import { convertInput, isLeftOut } from './inputs.ts';
import type { JsonSchema, PipelineInput } from './model.ts';
import type { Report } from './report.ts';
import { inputSchema } from './schema.ts';
import { show } from './wording.ts';
import { at, isGiven, readAs, type Written } from './written.ts';

/** Reads the inputs that a template declares. */
export function readInputs(template: Written, templateReport: Report): PipelineInput[] {
  const keys = new Set<string>();
  return readList(template, 'inputs', templateReport).flatMap((written, index) => {
    const { key, type, ...rest } = readFields(inputSchema, written, ['inputs', index], templateReport);
    if (key === undefined) return [];
    const report = templateReport.about(`Input ${show(key)}`);
    if (keys.has(key)) report.error('schema', 'another input already has this key.', at(written, 'key'));
    keys.add(key);

    const input: PipelineInput = { key, type: type ?? 'text', ...rest };
    if (input.schema !== undefined) {
      input.schema = resolveSchemaScalars(at(written, 'schema')).value as JsonSchema;
      const problem = schemaProblem(input.schema);
      if (problem !== undefined) {
        report.error(
          'schema',
          `schema is not a valid JSON Schema: ${problem.replace(/[^?]$/, '$&.')}`,
          at(written, 'schema'),
        );
        return [input];
      }
    }
    if (type === undefined && isGiven(at(written, 'type'))) return [input];
    if (type === 'select' && !input.options?.length) {
      report.error('schema', 'a select needs options: a list of the texts to choose from.', at(written, 'options'));
      return [input];
    }
    return [compact({ ...input, defaultValue: readDefault(input, at(written, 'defaultValue'), report) })];
  });
}

function readDefault(input: PipelineInput, written: Written, report: Report): PipelineInput['defaultValue'] {
  const { value } = input.type === 'json' ? written : readAs('string', written);
  if (value === undefined || isLeftOut(input, value)) return undefined;
  const converted = convertInput(input, value);
  if (converted.problem === undefined) return converted.value;
  report.error('schema', `defaultValue ${converted.problem}`, written);
  return undefined;
}
