import { RunchartError } from '../errors.ts';
import { byteSize, type Json, toJson } from '../json.ts';
import { type Limits, overLimit } from '../limits.ts';
import type { PipelineDefinition } from './model.ts';
import type { Report } from './report.ts';
import type { Written } from './written.ts';
import { readYaml } from './yaml.ts';

/**
 * The nesting limit applies to the author's values, so it does not count the five levels around them: the template,
 * `steps`, a step, `config` and `extras`.
 */
const ownLevels = 5;

/** Reads a template from text or from an object, and refuses one that is too large or too deeply nested. */
export function readSource(source: string | object, limits: Limits, report: Report): Written {
  const checkSize = (bytes: number): void => {
    if (bytes > limits.templateBytes) report.stop('limit', overLimit('The template', 'templateBytes', limits));
  };
  if (typeof source !== 'string') {
    const value = copyAsJson(source, limits, report);
    checkSize(byteSize(value));
    return { value };
  }
  checkSize(Buffer.byteLength(source));
  const written = readYaml(source, limits.nesting + ownLevels, limits, report);
  // Aliases can nest a value deeper than the text does.
  copyAsJson(written.value ?? null, limits, report);
  return written;
}

/**
 * Checks the limits on the full form, which is deeper and larger than the short form. The API serves a template in the
 * full form, with `isEnabled` and `version`, and that must load again.
 */
export function checkFullForm(definition: PipelineDefinition, limits: Limits, report: Report): void {
  const served = copyAsJson({ ...definition, isEnabled: false, version: 2 ** 31 }, limits, report);
  if (byteSize(served) <= limits.templateBytes) return;
  report.error('limit', overLimit('In its full form, as JSON, the template', 'templateBytes', limits));
}

/** Returns a frozen copy of a template, and refuses one that is not JSON or is over the nesting limit. */
function copyAsJson(template: unknown, limits: Limits, report: Report): Json {
  try {
    return toJson(template, 'template', { ...limits, nesting: limits.nesting + ownLevels });
  } catch (error) {
    if (!(error instanceof RunchartError)) throw error;
    if (error.code !== 'limit') report.stop('schema', `${error.message}.`);
    return report.stop('limit', overLimit("The template's nesting", 'nesting', limits));
  }
}
