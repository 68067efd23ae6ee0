import { RunchartError } from '../errors.ts';
import { byteSize, type Json, toJson } from '../json.ts';
import { type Limits, overLimit } from '../limits.ts';
import type { PipelineDefinition } from './model.ts';
import type { Report } from './report.ts';
import type { Written } from './written.ts';
import { readYaml } from './yaml.ts';

/** The nesting limit is on the author's values. These stand around them: the template, `steps`, a step, `config`, `extras`. */
const ownLevels = 5;

/** Takes a template as text or as an object, and refuses one that is too large or deep to look at. */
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

/** The full form is deeper and larger than the short, and must load too: as it is served, with its switch and version. */
export function checkFullForm(definition: PipelineDefinition, limits: Limits, report: Report): void {
  const served = copyAsJson({ ...definition, isEnabled: false, version: 2 ** 31 }, limits, report);
  if (byteSize(served) <= limits.templateBytes) return;
  report.error('limit', overLimit('In its full form, as JSON, the template', 'templateBytes', limits));
}

/** A frozen copy of a template, which must be JSON and within the nesting limit. */
function copyAsJson(template: unknown, limits: Limits, report: Report): Json {
  try {
    return toJson(template, 'template', { ...limits, nesting: limits.nesting + ownLevels });
  } catch (error) {
    if (!(error instanceof RunchartError)) throw error;
    if (error.code !== 'limit') report.stop('schema', `${error.message}.`);
    return report.stop('limit', overLimit("The template's nesting", 'nesting', limits));
  }
}
