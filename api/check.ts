import { type CheckResult, checkTemplate } from '../machines/check/check.ts';
import type { EngineOptions } from './engine.ts';
import { loadOptionsOf } from './library/options.ts';

/**
 * Validates a template, walks its statechart without running a body, and proves its rules. It needs no engine.
 *
 * @example
 * const { ok, issues } = check(await readFile('ship.yaml', 'utf8'), { bodies });
 */
export function check(
  template: string | object,
  options: Pick<EngineOptions, 'bodies' | 'limits' | 'plugins' | 'catalogue'> = {},
): CheckResult {
  return checkTemplate(template, loadOptionsOf(options));
}
