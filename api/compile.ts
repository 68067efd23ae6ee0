import type { AnyStateMachine } from 'xstate';
import { StepTable } from '../machines/chart/chart-step.ts';
import { compileChart } from '../machines/chart/compile.ts';
import { createRunMachine } from '../machines/chart/machine.ts';
import { defaultLimits } from '../machines/limits.ts';
import { loadTemplate } from '../machines/template/load.ts';
import type { EngineOptions } from './engine.ts';
import { bodiesWith } from './library/options.ts';

/**
 * The XState machine that a template's runs follow. Each step is a state, keyed by its id where that is a plain name.
 *
 * @example
 * const machine = compile({ id: 'ship', steps: [{ id: 'test', script: 'npm test' }] });
 * console.log(machine.config);
 */
export function compile(template: string | object, options: Pick<EngineOptions, 'bodies'> = {}): AnyStateMachine {
  const bodies = bodiesWith(options.bodies);
  const { config, steps } = compileChart(loadTemplate(template, { bodies, limits: defaultLimits }).definition, bodies);
  return createRunMachine(config, new StepTable(steps));
}
