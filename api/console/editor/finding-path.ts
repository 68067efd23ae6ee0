import { type Arrow, arrowsOf } from '../../../machines/arrows.ts';
import type { Choice, Issue } from '../../../machines/template/issue.ts';
import { allStepsOf } from '../../../machines/template/model.ts';
import type { Drawing } from '../graph/layout.ts';
import type { Paint } from '../graph/paint.ts';

const notes: Record<Choice['type'], string> = {
  trigger: 'The run enters here',
  route: 'Chooses',
  fails: 'Fails',
  runs: 'Runs',
  skipped: 'Is skipped',
  unfinished: 'Is still open',
  forked: 'Ends, and is forked',
  empty: 'Has no items',
  ends: 'Ends its block',
  again: 'Runs again',
};

/**
 * Highlights the path that a run takes to a finding. The finding names only the choices, so the steps between them are
 * inferred.
 */
export function paintFinding(template: Drawing, { stepId, path }: Issue): Paint {
  if (!path) return { step: (id) => (id === stepId ? { mark: 'culprit' } : {}), arrow: () => 'open' };
  const choices = new Map(path.map((choice) => [choice.stepId, choice]));
  const entry = path.find(({ type }) => type === 'trigger')?.stepId;
  const steps = allStepsOf(template);
  // An inner block comes later in the list, so it replaces the outer one as the block of its steps.
  const blockOf = new Map(steps.flatMap((block) => allStepsOf(block).map(({ id }) => [id, block.id])));
  const byId = new Map(steps.map((step) => [step.id, step]));
  const into = Map.groupBy(
    [template, ...steps].flatMap((scope) => arrowsOf(scope.steps ?? [])),
    ({ to }) => to,
  );

  const fires = ({ from, route }: Arrow): boolean => {
    const choice = choices.get(from);
    if (!isReached(from) || choice?.type === 'skipped' || choice?.type === 'unfinished') return false;
    return route === undefined || !choice || choice.type === 'runs' || choice.route === route;
  };
  const reached = new Map<string, boolean>();
  const isReached = (id: string): boolean => {
    if (!reached.has(id)) reached.set(id, choices.has(id) || starts(id));
    return reached.get(id) === true;
  };
  const starts = (id: string): boolean => {
    const kind = byId.get(id)?.kind;
    if (kind === 'trigger') return entry === undefined;
    const block = blockOf.get(id);
    if (!into.has(id)) return block === undefined || isReached(block);
    const arrows = (into.get(id) ?? []).filter(({ from }) => byId.get(from)?.kind !== 'trigger' || isReached(from));
    return kind === 'join' || (kind === 'terminal' ? arrows.some(fires) : arrows.length > 0 && arrows.every(fires));
  };

  const lit = new Set([...choices.keys(), ...(stepId === undefined ? [] : [stepId])]);
  // A set's iterator also visits what is added on the way.
  for (const id of lit) {
    for (const arrow of into.get(id) ?? []) if (fires(arrow)) lit.add(arrow.from);
    lit.add(blockOf.get(id) ?? id);
  }

  return {
    step(id) {
      const choice = choices.get(id);
      const note =
        choice && (choice.type === 'route' ? `${notes.route} ${choice.route ?? 'another route'}` : notes[choice.type]);
      return { note, mark: id === stepId ? 'culprit' : lit.has(id) ? 'on-path' : 'off-path' };
    },
    arrow: (arrow) => (lit.has(arrow.to) && fires(arrow) ? 'on-path' : 'dropped'),
  };
}
