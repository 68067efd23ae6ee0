import fc from 'fast-check';
import type { PlannedEdge, PlannedStep } from './planner.ts';

export const routeKeys = ['left', 'right', 'other'];

export interface RandomGraph {
  /** Sources first. */
  steps: PlannedStep[];
  /** The order in which the template lists them. */
  listing: string[];
  entryId: string;
}

const oneIn = (odds: number) => fc.noBias(fc.nat(odds - 1)).map((drawn) => drawn === odds - 1);
const number = fc.noBias(fc.nat(999));
const kinds = ['listen', 'listen', 'listen', 'listen', 'router', 'router', 'router', 'join', 'join'] as const;

const stepSeed = fc.record({
  kind: fc.noBias(fc.constantFrom(...kinds, 'forEach', 'terminal')),
  edges: fc.array(fc.record({ sources: fc.tuple(number, number, number), width: number, route: number }), {
    minLength: 2,
    maxLength: 2,
  }),
  hasNoSource: oneIn(8),
  hasTwoEdges: oneIn(4),
  continueOnFail: oneIn(3),
  hasUnknownBody: oneIn(20),
  hasRunWhen: oneIn(7),
  runWhenStep: number,
  runWhenCompleted: fc.boolean(),
  place: number,
});

/** Acyclic graphs of any shape: each step draws its sources from all the steps before it, the near ones more often. */
export const randomGraph: fc.Arbitrary<RandomGraph> = fc
  .record({
    triggerCount: fc.constantFrom(1, 1, 1, 2, 3),
    entry: number,
    seeds: fc.array(stepSeed, { minLength: 1, maxLength: 16, size: 'max' }),
  })
  .map(({ triggerCount, entry, seeds }) => {
    const triggerIds = Array.from({ length: triggerCount }, (_, index) => `t${index}`);
    const steps: PlannedStep[] = triggerIds.map((id) => ({ id, kind: 'trigger', edges: [] }));

    for (const [index, seed] of seeds.entries()) {
      const earlier = steps.filter((step) => step.kind !== 'terminal');
      const draw = (drawn: number) =>
        earlier.at(-1 - Math.floor((drawn / 1000) ** 1.5 * earlier.length)) as PlannedStep;
      const edgeCount = seed.hasNoSource && seed.kind !== 'join' ? 0 : seed.hasTwoEdges ? 2 : 1;
      const edges = seed.edges.slice(0, edgeCount).map(({ sources, width, route }): PlannedEdge => {
        const drawn = [...new Set(sources.slice(0, [1, 1, 1, 2, 2, 3][width % 6]).map(draw))];
        const routeKey = drawn[0]?.kind === 'router' && seed.kind !== 'join' ? routeKeys[route % 4] : undefined;
        return { sourceStepIds: drawn.map((step) => step.id), ...(routeKey && { routeKey }) };
      });
      const runWhen = { stepId: `s${seed.runWhenStep % seeds.length}`, hasCompleted: seed.runWhenCompleted };
      const watchesABody = seeds[seed.runWhenStep % seeds.length]?.kind !== 'terminal';
      steps.push({
        id: `s${index}`,
        kind: seed.kind,
        edges,
        ...(seed.kind !== 'terminal' && {
          ...(seed.continueOnFail && { continueOnFail: true }),
          ...(seed.hasUnknownBody && { hasUnknownBody: true }),
          ...(seed.hasRunWhen && watchesABody && { runWhen }),
        }),
      });
    }

    const shuffled = seeds.map(({ place }, index) => ({ place, id: `s${index}` })).sort((a, b) => a.place - b.place);
    return { steps, listing: [...triggerIds, ...shuffled.map(({ id }) => id)], entryId: `t${entry % triggerCount}` };
  });

/** The graph as a template in the full form. Each body is to write `done` under its step's id. */
export function templateOf({ steps, listing, entryId }: RandomGraph, bodyKey: string): { steps: object[] } {
  const written = steps.map(({ id, kind, edges, continueOnFail, hasUnknownBody, runWhen }) => {
    if (kind === 'trigger') return { id, kind, extras: { eventType: id === entryId ? 'manual' : `custom.${id}` } };
    if (kind === 'terminal') return { id, kind, triggers: edges };
    const extras = runWhen && { runWhen: { key: runWhen.stepId, in: [runWhen.hasCompleted ? 'done' : null] } };
    return {
      id,
      kind,
      bodyKey: hasUnknownBody ? 'test.unregistered' : bodyKey,
      triggers: edges,
      config: { outputKey: id, continueOnFail, extras },
    };
  });
  return { steps: written.sort((a, b) => listing.indexOf(a.id) - listing.indexOf(b.id)) };
}
