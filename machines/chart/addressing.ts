import type { AnyStateMachine, AnyStateNode, StateValue } from 'xstate';
import type { ChartEvent } from './events.ts';

type Path = readonly string[];

/**
 * XState offers each event to every active state, which is half of what a result costs in a wide fan-out. Our events
 * name their steps, and only those steps' states and the states around them can take one. So this has the machine
 * look no further. That, and how `Chart` drives the machine, reach into XState, which is why its minor version is pinned.
 */
export function offerEventsToAddressees(machine: AnyStateMachine): void {
  const ofStep = new Map<string, Path>();
  const ofDoneEvent = new Map<string, Path>();
  const findInRegions = (node: AnyStateNode, inRegion: boolean): void => {
    if (inRegion && node.meta?.step !== undefined) ofStep.set(node.meta.step, node.path);
    else if (inRegion) ofDoneEvent.set(`xstate.done.state.${node.id}`, node.path);
    if (node.meta?.step !== undefined) return;
    for (const child of Object.values(node.states)) findInRegions(child, inRegion || node.type === 'parallel');
  };
  findInRegions(machine.root, false);
  if (ofStep.size === 0) return;

  const addressees = (event: ChartEvent): (Path | undefined)[] => {
    if (event.type === 'step.done') return event.results.map(({ step }) => ofStep.get(step));
    // It is for a fan-out that lies around all of its steps, so any one of them leads there.
    if (event.type === 'branches.done') return [ofStep.get(event.results[0]?.step ?? '')];
    return ['step' in event && event.step !== undefined ? ofStep.get(event.step) : ofDoneEvent.get(event.type)];
  };
  const select = machine.getTransitionData.bind(machine);
  machine.getTransitionData = (snapshot, event) => {
    const paths = addressees(event as ChartEvent);
    if (!paths.every((path) => path !== undefined)) return select(snapshot, event);
    return select({ ...snapshot, value: narrow(snapshot.value, paths, 0) }, event);
  };
}

/** Leaves out of a state value the regions that none of the paths goes through. */
function narrow(value: StateValue, paths: readonly Path[], depth: number): StateValue {
  if (typeof value === 'string' || paths.some((path) => path.length === depth)) return value;
  const narrowed = [...new Set(paths.map((path) => path[depth] ?? ''))].flatMap((key) => {
    const inner = value[key];
    const below = paths.filter((path) => path[depth] === key);
    return inner === undefined ? [] : [[key, narrow(inner, below, depth + 1)]];
  });
  return narrowed.length > 0 ? Object.fromEntries(narrowed) : value;
}
