import type { AnyStateMachine, AnyStateNode } from 'xstate';
import { doneEventType, limitEventDelivery } from '../xstate-adapter.ts';
import type { ChartEvent } from './events.ts';

/**
 * Makes the machine offer an event only to the states of the steps that it names, and to the states around them. No
 * other state can take it. XState would try every active state, which is half the cost of a result in a wide fan-out.
 * Returns a function that gives the same key for events of one type that are offered to the same states.
 */
export function offerEventsToAddressees(machine: AnyStateMachine): (event: ChartEvent) => string {
  const ofStep = new Map<string, AnyStateNode>();
  const ofDoneEvent = new Map<string, AnyStateNode>();
  const findInRegions = (node: AnyStateNode, inRegion: boolean): void => {
    if (inRegion && node.meta?.step !== undefined) ofStep.set(node.meta.step, node);
    else if (inRegion) ofDoneEvent.set(doneEventType(node), node);
    if (node.meta?.step !== undefined) return;
    for (const child of Object.values(node.states)) findInRegions(child, inRegion || node.type === 'parallel');
  };
  findInRegions(machine.root, false);
  if (ofStep.size === 0) return (event) => event.type;

  const addressees = (event: ChartEvent): (AnyStateNode | undefined)[] => {
    if (event.type === 'step.done') return event.results.map(({ step }) => ofStep.get(step));
    // This event is for the fan-out that contains all of its steps, so the path to any one of them goes through it.
    if (event.type === 'branches.done') return [ofStep.get(event.results[0]?.step ?? '')];
    return ['step' in event && event.step !== undefined ? ofStep.get(event.step) : ofDoneEvent.get(event.type)];
  };
  limitEventDelivery(machine, (event) => {
    const paths = addressees(event as ChartEvent).map((node) => node?.path);
    return paths.every((path) => path !== undefined) ? paths : undefined;
  });
  return (event) => `${addressees(event).map((node) => node?.order ?? 'all')} ${event.type}`;
}
