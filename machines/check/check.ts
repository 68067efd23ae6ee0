import { compileChart } from '../chart/compile.ts';
import { RunchartError } from '../errors.ts';
import type { Issue } from '../template/issue.ts';
import { type LoadedTemplate, type LoadOptions, loadTemplate } from '../template/load.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { inTextOrder } from '../template/report.ts';
import { type Finding, placed } from './finding.ts';
import { findingsOf, type SearchTask, searchTaskOf } from './findings.ts';
import type { EventKeys } from './starts.ts';

export interface CheckResult {
  /** This is true if there is no error, though there may be warnings. */
  ok: boolean;
  /** The issues are in the order of the text. */
  issues: Issue[];
  /**
   * This is the template in the full form, if that was asked for and the template loads. Its rules may still be broken.
   */
  template?: PipelineDefinition;
}

export interface CheckOptions extends LoadOptions {
  eventKeys: EventKeys;
  expand?: boolean;
}

/** Validates a template and, if it is valid, searches its chart for mistakes. Problems are returned, not thrown. */
export function checkTemplate(source: string | object, options: CheckOptions): CheckResult {
  const loaded = tryToLoad(source, options);
  return 'ok' in loaded ? loaded : checkResultOf(loaded, findingsOf(checkTaskOf(loaded, options)), options);
}

export function validateTemplate(source: string | object, options: LoadOptions): CheckResult {
  const loaded = tryToLoad(source, options);
  return 'ok' in loaded ? loaded : { ok: true, issues: loaded.warnings };
}

/** Gives the template, or the result of its check if it is not valid. */
export function tryToLoad(source: string | object, options: LoadOptions): LoadedTemplate | CheckResult {
  try {
    return loadTemplate(source, options);
  } catch (error) {
    if (error instanceof RunchartError && error.issues) return { ok: false, issues: error.issues };
    throw error;
  }
}

export function checkTaskOf({ definition }: LoadedTemplate, { bodies, eventKeys }: CheckOptions): SearchTask {
  return searchTaskOf(definition, compileChart(definition, bodies), bodies, eventKeys);
}

export function checkResultOf(
  { definition, warnings, written }: LoadedTemplate,
  findings: readonly Finding[],
  { expand }: Pick<CheckOptions, 'expand'> = {},
): CheckResult {
  const issues = inTextOrder([...warnings, ...findings.map((finding) => placed(finding, written))]);
  return { ok: issues.every(({ severity }) => severity !== 'error'), issues, ...(expand && { template: definition }) };
}
