import { planSuite, type TestOptions, type TestPath } from './suite.ts';

export type { Goal } from '../../machines/paths/goals.ts';
export { SimulatedClock } from './simulated-clock.ts';
export type { TestOptions, TestPath };

/**
 * Returns paths through a template's machine that together cover its steps, routes, skips, triggers, items, rounds,
 * retries, timeouts and failures. Each path runs on a real engine with a simulated clock. Bodies are scripted, except those given.
 *
 * @example
 * for (const path of testPaths(template, { bodies })) test(path.description, () => path.run());
 */
export function testPaths(template: string | object, options: TestOptions = {}): TestPath[] {
  return planSuite(template, options).paths;
}
