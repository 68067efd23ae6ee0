import type { AnyStateMachine } from 'xstate';
import { StepTable } from '../machines/chart/chart-step.ts';
import { compileChart } from '../machines/chart/compile.ts';
import type { RunContext } from '../machines/chart/context.ts';
import { createRunMachine } from '../machines/chart/machine.ts';
import { StateBag } from '../machines/chart/state-bag.ts';
import { defaultLimits } from '../machines/limits.ts';
import { loadTemplate } from '../machines/template/load.ts';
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

/** The engine keeps its own timers and checkpoints. `createActor` has `setTimeout` and JSON. */
function forPlainActors(durable: AnyStateMachine): AnyStateMachine {
  // `setTimeout` takes an infinite delay for a millisecond. With none, XState sets no timer, and the guards drop the event.
  const machine = durable.provide({
    delays: { deadline: ({ context }: { context: RunContext }) => (context.delayMs ?? undefined) as number },
  });
  const restore = machine.restoreSnapshot.bind(machine);
  machine.restoreSnapshot = (persisted, scope) => {
    const snapshot = restore(persisted, scope);
    const { state } = snapshot.context;
    const bag = state instanceof StateBag ? state : StateBag.from(state);
    return { ...snapshot, context: { ...snapshot.context, state: bag } };
  };
  return machine;
}
