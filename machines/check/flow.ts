// These checks are about which steps run. They report `dead-step`, `empty-join` and `no-terminal`.
import { hasPassed } from '../chart/context.ts';
import { union } from '../chart/order.ts';
import { didYouMean, listOf, show } from '../template/wording.ts';
import { allows, type PendingCheck, reportIfPossible, warning } from './finding.ts';
import { endsRun, type Graph, type StepNode } from './graph.ts';
import type { Results } from './search.ts';
import type { Question } from './walk.ts';

export function deadSteps(graph: Graph): PendingCheck[] {
  const steps = graph.nodes.filter(({ step }) => step.kind !== 'trigger');
  const questions = new Map<StepNode, Question>(
    steps.map((target) => [target, { target, slice: target.slice, preventers: new Map() }]),
  );
  const isDead = (node: StepNode, { paths, isComplete }: Results): boolean => {
    const question = questions.get(node);
    return isComplete && question !== undefined && !paths.has(question);
  };
  return [...questions].map(([node, question]) => ({
    question,
    findingFrom(results) {
      if (!isDead(node, results) || allows(node, 'dead-step')) return undefined;
      // Two terminals can be reached at the same time, so it is not a mistake that another one always ends the run
      // first.
      if (node.step.kind === 'terminal' && results.preemptedByEnd.has(question)) return undefined;
      const deadSource = node.sources.find((source) => isDead(source, results));
      const reason = results.preemptedByEnd.has(question)
        ? 'The run always ends first.'
        : whyDead(graph, node, deadSource);
      return warning(
        'dead-step',
        node,
        `no path ${node.step.kind === 'terminal' ? 'reaches' : 'runs'} it. ${reason}`,
        [],
      );
    },
  }));
}

function whyDead(graph: Graph, { step, sources, config }: StepNode, deadSource: StepNode | undefined): string {
  for (const {
    sourceStepIds: [router = ''],
    routeKey,
  } of step.triggers) {
    const { declared } = graph.get(router).routes;
    if (routeKey === undefined || declared.length === 0 || declared.includes(routeKey)) continue;
    const chosen = listOf(declared.map(show), 'or');
    return `${show(router)} chooses ${chosen}, never ${show(routeKey)}.${didYouMean(routeKey, declared)}`;
  }
  if (deadSource && step.kind !== 'join') return `It follows ${show(deadSource.id)}, which never runs.`;
  const { runWhen } = config.extras;
  if (runWhen) return `Wherever it is reached, ${show(runWhen.key)} has no value that its runWhen lists.`;
  if (sources.length < 2)
    return `It needs ${listOf(
      sources.map(({ id }) => show(id)),
      'and',
    )} to choose two routes at once.`;
  const ids = listOf(
    sources.map(({ id }) => show(id)),
    'and',
  );
  return `It needs all of ${ids}, and on every path one is skipped or chooses another route. To follow whichever ran, give it "kind: join".`;
}

export function emptyJoins(graph: Graph): PendingCheck[] {
  const joins = graph.nodes.filter(
    (node) => node.step.kind === 'join' && node.sources.length > 0 && !allows(node, 'empty-join'),
  );
  return joins.map((target) => {
    const preventers = new Map(target.sources.map((source) => [source, hasPassed]));
    const ids = listOf(
      target.sources.map(({ id }) => show(id)),
      'and',
    );
    const message = `this join runs even when ${ids} ${preventers.size > 1 ? 'are all' : 'is'} skipped. If that is meant, add extras.allow: [empty-join].`;
    return reportIfPossible({ target, slice: target.slice, preventers }, (path) =>
      warning('empty-join', target, message, path),
    );
  });
}

export function missedTerminals(graph: Graph): PendingCheck[] {
  const ends = graph.nodes.filter(endsRun);
  const [first] = ends;
  if (!first || graph.nodes.some((node) => allows(node, 'no-terminal'))) return [];
  const others = ends.length > 1 ? ' or any other terminal' : '';
  const message = `the run can run out of steps without reaching it${others}, and then counts as completed.`;
  const question = { slice: union(ends.map(({ slice }) => slice)), preventers: new Map() };
  return [reportIfPossible(question, (path) => warning('no-terminal', first, message, path))];
}
