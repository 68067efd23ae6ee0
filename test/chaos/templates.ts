export interface Step {
  id: string;
  bodyKey: string;
  after?: string[];
  outputKey?: string;
  reducer?: 'sum' | 'append';
  extras?: { value?: number | string; slowness?: number; idempotent?: boolean };
}

export interface Template {
  id: string;
  maxParallelRuns?: number;
  steps: Step[];
}

/** A step that adds 1 to `total`, so that a result which is applied twice shows. */
const work = (id: string, extras?: Step['extras']): Step => ({
  id,
  bodyKey: 'chaos.work',
  outputKey: 'total',
  reducer: 'sum',
  extras: { value: 1, ...extras },
});

const appending = (step: Step): Step => ({
  ...step,
  outputKey: 'list',
  reducer: 'append',
  extras: { ...step.extras, value: step.id },
});

const waiting = (id: string, bodyKey: string): Step => ({ id, bodyKey, outputKey: id });

/** Each stage follows all the steps of the stage before. */
function inStages(...stages: (Step | Step[])[]): Step[] {
  const lists = stages.map((stage) => [stage].flat());
  return lists.flatMap((list, i) => list.map((step) => ({ ...step, after: lists[i - 1]?.map(({ id }) => id) })));
}

const branches = Array.from({ length: 8 }, (_, i) => work(`branch${i}`, { slowness: i / 3 })).map((step, i) =>
  i % 2 === 0 ? step : appending(step),
);

export const templates: Template[] = [
  { id: 'chain', steps: inStages(work('a'), appending(work('b')), work('c'), appending(work('d')), work('e')) },
  { id: 'fanout', steps: inStages(work('a'), branches, work('z')) },
  {
    id: 'events',
    steps: inStages(work('a'), waiting('first', 'chaos.event'), waiting('second', 'chaos.event'), work('z')),
  },
  { id: 'gate', steps: inStages(work('a'), [waiting('ask', 'chaos.gate'), work('slow', { slowness: 4 })], work('z')) },
  { id: 'sleep', steps: inStages(work('a'), waiting('nap', 'chaos.sleep'), work('z')) },
  { id: 'parent', steps: inStages(work('a'), waiting('children', 'chaos.children'), work('z')) },
  { id: 'once', steps: inStages(work('a'), work('charge', { idempotent: false }), work('z')) },
  { id: 'limited', maxParallelRuns: 2, steps: inStages(work('a'), work('z')) },
];
