import type { AnyStateMachine } from 'xstate';
import { StepTable } from '../machines/chart/chart-step.ts';
import { compileChart } from '../machines/chart/compile.ts';
import type { RunContext } from '../machines/chart/context.ts';
import { createRunMachine } from '../machines/chart/machine.ts';
import { StateBag } from '../machines/chart/state-bag.ts';
import { defaultLimits } from '../machines/limits.ts';
import { loadTemplate } from '../machines/template/load.ts';
import { noTimer, reviveContextOnRestore } from '../machines/xstate-adapter.ts';
import type { EngineOptions } from './engine.ts';
import { loadOptionsOf } from './library/options.ts';

/**
 * The XState machine that a template's runs follow. Each step is a state, keyed by its id where that is a plain name.
 *
 * @example
 * const machine = compile({ id: 'ship', steps: [{ id: 'test', script: 'npm test' }] });
 * console.log(machine.config);
 */
export function compile(
  template: string | object,
  options: Pick<EngineOptions, 'bodies' | 'plugins' | 'catalogue'> = {},
): AnyStateMachine {
  const { bodies } = loadOptionsOf({ bodies: options.bodies, plugins: options.plugins, catalogue: options.catalogue });
  const { config, steps } = compileChart(loadTemplate(template, { bodies, limits: defaultLimits }).definition, bodies);
  return forPlainActors(createRunMachine(config, new StepTable(steps)));
}

/** Adapts the machine to `createActor`, which has `setTimeout` and JSON where the engine has timers and checkpoints. */
function forPlainActors(durable: AnyStateMachine): AnyStateMachine {
  // `setTimeout` would end an infinite delay after a millisecond. Without a timer, the guards drop the `after` event.
  const machine = durable.provide({
    delays: { deadline: ({ context }: { context: RunContext }) => context.delayMs ?? noTimer },
  });
  reviveContextOnRestore<RunContext>(machine, (context) =>
    context.state instanceof StateBag ? context : { ...context, state: StateBag.from(context.state) },
  );
  return machine;
}
