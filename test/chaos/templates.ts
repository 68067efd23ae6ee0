export interface Step {
  id: string;
  bodyKey: string;
  after?: string[];
  /** This stands for one item or round of a step, and its id ends in the item or the round's number. */
  isInLoop?: boolean;
  outputKey?: string;
  reducer?: 'sum' | 'append';
  extras?: { value?: number | string; slowness?: number; idempotent?: boolean; publishes?: boolean };
}

export interface Template {
  id: string;
  maxParallelRuns?: number;
  concurrency?: { key: string; onConflict: 'queue' | 'cancel' };
  /** These are the calls that a run must make, with the handlers and with each loop unrolled. */
  steps: Step[];
  /** This replaces `steps` in what is saved, where the template has blocks or handlers. */
  written?: object;
  /** This step always fails. */
  failsAt?: string;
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

const unrolled = (step: Step, index: number): Step => ({ ...step, id: `${step.id}_${index}`, isInLoop: true });

function eachTemplate(): Template {
  const inside: Step[] = ['build', 'test'].map((id) => ({ id, bodyKey: 'chaos.work' }));
  const each = [0, 1, 2];
  const block = { id: 'items', after: 'a', each, concurrency: 2, outputKey: 'items', steps: inStages(...inside) };
  const ofItem = (item: number) => inStages(work('a'), ...inside.map((step) => unrolled(step, item))).slice(1);
  return {
    id: 'each',
    steps: [...inStages(work('a'), work('z')), ...each.flatMap(ofItem)],
    written: { steps: [work('a'), block, { ...work('z'), after: 'items' }] },
  };
}

function repeatTemplate(): Template {
  const inside = [work('change'), work('verify')];
  const block = { id: 'rounds', after: 'a', repeat: { until: 'round == 3', delayMs: 50 }, steps: inStages(...inside) };
  const rounds = [1, 2, 3].flatMap((round) => inside.map((step) => unrolled(step, round)));
  return {
    id: 'repeat',
    steps: inStages(work('a'), ...rounds, work('z')),
    written: { steps: [work('a'), block, { ...work('z'), after: 'rounds' }] },
  };
}

function handlersTemplate(): Template {
  const steps = inStages(work('deploy'), { id: 'smoke', bodyKey: 'chaos.fail' });
  const block = { id: 'release', steps, finally: [work('tidy')] };
  return {
    id: 'handlers',
    failsAt: 'smoke',
    steps: [...steps, ...inStages(work('deploy'), work('tidy'), work('rollback'), work('report')).slice(1)],
    written: { steps: [block], onFailure: [{ ...work('rollback'), undoes: 'deploy' }], finally: [work('report')] },
  };
}

function keyedTemplate(onConflict: 'queue' | 'cancel'): Template {
  const steps = inStages(work('a'), work('z'));
  return {
    id: `keyed-${onConflict}`,
    concurrency: { key: '{{lane}}', onConflict },
    steps: [...steps, work('report')],
    written: { inputs: [{ key: 'lane', required: true }], steps, finally: [work('report')] },
  };
}

/** Returns a template in the form in which it is saved. */
export const savedForm = ({ written, failsAt, ...template }: Template): object => ({ ...template, ...written });

export const templates: Template[] = [
  {
    id: 'chain',
    steps: inStages(work('a'), appending(work('b')), work('c', { publishes: true }), appending(work('d')), work('e')),
  },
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
  eachTemplate(),
  repeatTemplate(),
  handlersTemplate(),
  keyedTemplate('queue'),
  keyedTemplate('cancel'),
];
