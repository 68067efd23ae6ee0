// Finds the step that a caller means. Inside loops one id has many instances, which an address such as `test[2]` tells apart.
import type { StepInstance } from '../../machines/chart/frame.ts';
import { labelOfFrame } from '../../machines/chart/view.ts';
import { noSuch, RunchartError } from '../../machines/errors.ts';
import { didYouMean, listOf } from '../../machines/template/wording.ts';
import type { Turn } from './turn.ts';

/** Returns the step's instances in the frames that are active, the outermost first. It throws if there is no such step. */
export function instancesAt(turn: Turn, address: string): StepInstance[] {
  const { chart } = turn.identity.template;
  const exists = (id: string): boolean => id !== '' && chart.scopes.holderOf('', id) !== undefined;
  if (exists(address)) return chart.instances(turn.snapshot).filter(({ step }) => step.id === address);
  const isAddressOf = (id: string): boolean => address.startsWith(id) && /^(\[\d+\])+$/.test(address.slice(id.length));
  if (!chart.scopes.steps.some(({ id }) => exists(id) && isAddressOf(id))) {
    const { code, message } = noSuch('step', address);
    const hint = didYouMean(address, chart.scopes.steps.map(({ id }) => id).filter(exists));
    throw new RunchartError(code, hint ? `${message}.${hint}` : message);
  }
  return chart.instances(turn.snapshot).filter(({ frame, step }) => chart.scopes.addressOf(frame, step.id) === address);
}

/** Returns the only candidate, if there is one. If there are several, it throws an error that lists them. */
export function soleInstance(turn: Turn, candidates: readonly StepInstance[], state: string): StepInstance | undefined {
  const [first] = candidates;
  if (!first || candidates.length === 1) return first;
  const { scopes } = turn.identity.template.chart;
  const names = candidates.map(
    ({ frame, step }) => `${scopes.addressOf(frame, step.id)} (${labelOfFrame(scopes, turn.snapshot, frame)})`,
  );
  const message = `The step "${first.step.id}" is ${state} in ${names.length} places. Name one of them: ${listOf(names, 'or')}`;
  throw new RunchartError('conflict', message);
}
