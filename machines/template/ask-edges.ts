import { approvedRoute, askBodyKey } from './ask.ts';
import type { StepsById } from './graph.ts';
import { isBlock } from './model.ts';
import type { Report } from './report.ts';
import { type Mention, type ReadEdge, type ReadStep, triggersOf } from './step.ts';
import { listOf, show } from './wording.ts';

/** Gives the route `approved` to each edge into this step that leaves an `ask` and names no route for it. */
export function routeEdgesFromAsks(read: ReadStep, siblings: StepsById, report: Report): void {
  const isGate = ({ id }: Mention): boolean => {
    const step = siblings.get(id)?.step;
    return step?.bodyKey === askBodyKey && step.kind === 'router' && !isBlock(step);
  };
  if (!read.mentions.some(isGate)) return;
  if (read.step.kind === 'join') {
    for (const { id, place } of read.mentions.filter(isGate)) {
      const message = `a join would run even if ${show(id)} were rejected. Remove "kind: join", or put a step between the two.`;
      report.error('bad-route', message, place);
    }
    return;
  }
  read.edges = read.edges.flatMap((edge) => {
    const routed = edge.routeKey === undefined ? undefined : edge.sources[0]?.id;
    const gates = edge.sources.filter(
      (source, index) =>
        isGate(source) && source.id !== routed && edge.sources.findIndex(({ id }) => id === source.id) === index,
    );
    const approved = gates.map((gate) => approvedEdge(gate, siblings, report));
    const [first, second] = approved;
    if (!first) return [edge];
    const others = edge.sources.filter(({ id }) => !gates.some((gate) => gate.id === id));
    if (read.step.kind !== 'terminal')
      return others.length > 0 ? [{ ...edge, sources: others }, ...approved] : approved;
    // Any one edge completes a terminal, so its sources must stay on one edge, and an edge has only one route.
    if (second || routed !== undefined) {
      const message = 'an edge into a terminal can wait for only one route. Put a step before the terminal.';
      report.error('bad-route', message, (second ?? first).routePlace);
    }
    return [{ ...first, sources: [...first.sources, ...others] }];
  });
  read.step.triggers = triggersOf(read.edges);
}

function approvedEdge(gate: Mention, siblings: StepsById, report: Report): ReadEdge {
  const { routes = [] } = siblings.get(gate.id) ?? {};
  if (!routes.includes(approvedRoute)) {
    const message = `${show(gate.id)} has no route "approved", so this edge needs a route: ${listOf(routes.map(show), 'or')}.`;
    report.error('bad-route', message, gate.place);
    return { sources: [gate], routePlace: gate.place };
  }
  return { sources: [gate], routeKey: approvedRoute, routePlace: gate.place };
}
