import { isObject, type Json } from '../json.ts';
import { schemaProblem } from '../json-schema.ts';
import { type BodyDeclaration, type ConfigProblem, declarationFault, parseConfig } from './declaration.ts';
import { compact, expectObject, parseWritten, readFields } from './fields.ts';
import { reportMismatches, reportUnknownField } from './mismatch.ts';
import type { PipelineNodeConfig, PipelineStep, StepConfig, StepExtras } from './model.ts';
import type { Report } from './report.ts';
import { commonExtrasSchema, configSchema, triggerExtrasSchema } from './schema.ts';
import { didYouMean, listOf, pathText } from './wording.ts';
import { at, atKey, isGiven, mapMembers, membersOf, objectOf, readAs, type Written } from './written.ts';
import { keysAt } from './zod-keys.ts';

const configKeys = Object.keys(configSchema.shape);

/** Merges a step's `config` with the config fields that are written directly on the step. */
export function gatherConfig(step: Written, report: Report): Written {
  const nested = at(step, 'config');
  if (isGiven(nested)) expectObject(nested, ['config'], report);
  for (const [key, field] of membersOf(nested)) {
    if (!configKeys.includes(key)) reportUnknownField(['config', key], field, configKeys, report);
  }
  const fields = configKeys.flatMap((key): [string, Written][] => {
    const [field, second] = [at(nested, key), at(step, key)].filter(isGiven);
    if (second) report.error('schema', `${key} stands both on the step and in its config. Keep one.`, atKey(second));
    return field ? [[key, key === 'outputSchema' ? resolveSchemaScalars(field) : field]] : [];
  });
  return objectOf(fields, step);
}

/** Reads each unquoted scalar of a JSON Schema as its keyword requires. A bare `1.0` can be a number or text. */
export function resolveSchemaScalars(schema: Written): Written {
  const type = at(schema, 'type').value;
  return mapMembers(schema, (member, key) => {
    if (isObject(member.value)) return resolveSchemaScalars(member);
    if (/^(min|max|exclusiveM|multipleOf)/.test(key)) return readAs('number', member);
    if (['title', 'description', 'pattern', 'required'].includes(key)) return readAs('string', member);
    if (!['enum', 'const', 'default', 'examples'].includes(key)) return resolveSchemaScalars(member);
    if (type === 'string') return readAs('string', member);
    return type === 'number' || type === 'integer' ? readAs('number', member) : member;
  });
}

/**
 * Reads the config fields that all bodies share. A wrong field is reported and dropped, and a body's own extras are
 * kept.
 */
export function readConfig(written: Written, isTrigger: boolean, report: Report): PipelineNodeConfig {
  const config = readFields(configSchema, written, [], report, ['extras']);
  if (config.agentId !== undefined && config.teamId !== undefined) {
    report.error('schema', 'it has both agentId and teamId. Keep one.', atKey(at(written, 'teamId')));
  }
  const problem = config.outputSchema === undefined ? undefined : schemaProblem(config.outputSchema);
  if (problem !== undefined) {
    const message = `outputSchema is not a valid JSON Schema: ${problem}${problem.endsWith('?') ? '' : '.'}`;
    report.error('schema', message, at(written, 'outputSchema'));
    delete config.outputSchema;
  }
  return compact({ ...config, extras: readExtras(at(written, 'extras'), isTrigger, report) });
}

function readExtras(written: Written, isTrigger: boolean, report: Report): StepExtras | undefined {
  if (!isGiven(written)) return undefined;
  const schema = isTrigger ? triggerExtrasSchema : commonExtrasSchema;
  const common = readFields(schema, written, ['extras'], report) as StepExtras;
  if (common.runWhen?.skippedOutput === null) delete common.runWhen.skippedOutput;
  const others = membersOf(written).filter(([key, extra]) => isGiven(extra) && !Object.hasOwn(schema.shape, key));
  const extras = { ...common, ...Object.fromEntries(others.map(([key, { value }]) => [key, value])) };
  return Object.keys(extras).length > 0 ? extras : undefined;
}

/**
 * Validates a step's config against its body's declaration. `stored` is the config to store, without the body's
 * defaults. `parsed` is the config as the body sees it, and is absent if the config is invalid.
 */
export function checkBodyConfig(
  { id, config }: Pick<PipelineStep, 'id' | 'config'>,
  written: Written,
  body: BodyDeclaration,
  report: Report,
): { stored: PipelineNodeConfig; parsed?: StepConfig } {
  const fitted = parseWritten(placed(config as Json, written), (value) =>
    parseConfig({ id, config: value as PipelineNodeConfig }, body),
  );
  const stored = fitted.written.value as PipelineNodeConfig;
  if (fitted.result.error) {
    // A field that was dropped for being wrong has already been reported, so it is not also reported as missing.
    const unreported = fitted.mismatches.filter(
      ({ path: [field = ''] }) => Object.hasOwn(config, field) || !isGiven(at(written, field)) || field === 'extras',
    );
    reportMismatches(unreported, body.config ?? configSchema, fitted.written, [], report);
    return { stored };
  }
  for (const { severity, code, message, path = [] } of lint(body, fitted.result.config)) {
    report.add(severity, code, message, at(written, ...path));
  }
  return { stored, parsed: fitted.result.config };
}

function lint(body: BodyDeclaration, config: StepConfig): ConfigProblem[] {
  try {
    return [...(body.lint?.(config) ?? [])];
  } catch (error) {
    return [{ severity: 'error', code: 'schema', message: `${declarationFault('lint', error)}.` }];
  }
}

/** Attaches to a parsed value the positions and other readings of the text that it came from. */
function placed(value: Json | undefined, written: Written): Written {
  if (value === written.value) return written;
  const { position, keyPosition } = written;
  return mapMembers({ value, position, keyPosition }, (member, key) => placed(member.value, at(written, key)));
}

/**
 * Warns of extras that nothing reads. `own` lists the extras of the step's body, and is undefined if it accepts any.
 */
export function warnOfUnknownExtras(written: Written, own: readonly string[] | undefined, report: Report): void {
  if (!own) return;
  const known = [...new Set([...own, ...Object.keys(commonExtrasSchema.shape)])];
  for (const [key, extra] of membersOf(at(written, 'extras'))) {
    if (known.includes(key) || !isGiven(extra)) continue;
    const hint = configKeys.includes(key) ? ' It belongs beside extras, not inside.' : didYouMean(key, known);
    const message = `${pathText(['extras', key])} does nothing.${hint} The extras of this step are ${listOf(known, 'and')}.`;
    report.warn('unknown-extra', message, atKey(extra));
  }
}

export function extrasOf(body: BodyDeclaration): string[] | undefined {
  return body.config && keysAt(body.config, ['extras']);
}
