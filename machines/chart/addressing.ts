import type { AnyStateMachine, AnyStateNode } from 'xstate';
import { doneEventType, limitEventDelivery, type StatePath } from '../xstate-adapter.ts';
import type { ChartEvent } from './events.ts';

/**
 * Makes the machine offer an event only to the states of the steps that it names, and to the states around them. No
 * other state can take it. XState would try every active state, which is half the cost of a result in a wide fan-out.
 */
export function offerEventsToAddressees(machine: AnyStateMachine): void {
  const ofStep = new Map<string, StatePath>();
  const ofDoneEvent = new Map<string, StatePath>();
  const findInRegions = (node: AnyStateNode, inRegion: boolean): void => {
    if (inRegion && node.meta?.step !== undefined) ofStep.set(node.meta.step, node.path);
    else if (inRegion) ofDoneEvent.set(doneEventType(node), node.path);
    if (node.meta?.step !== undefined) return;
    for (const child of Object.values(node.states)) findInRegions(child, inRegion || node.type === 'parallel');
  };
  findInRegions(machine.root, false);
  if (ofStep.size === 0) return;

  const addressees = (event: ChartEvent): (StatePath | undefined)[] => {
    if (event.type === 'step.done') return event.results.map(({ step }) => ofStep.get(step));
    // This event is for the fan-out that contains all of its steps, so the path to any one of them goes through it.
    if (event.type === 'branches.done') return [ofStep.get(event.results[0]?.step ?? '')];
    return ['step' in event && event.step !== undefined ? ofStep.get(event.step) : ofDoneEvent.get(event.type)];
  };
  limitEventDelivery(machine, (event) => {
    const paths = addressees(event as ChartEvent);
    return paths.every((path) => path !== undefined) ? paths : undefined;
  });
}
