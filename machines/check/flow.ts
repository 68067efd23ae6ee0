// These checks are about which steps run. They report `dead-step`, `empty-join` and `no-terminal`.
import { hasPassed } from '../chart/context.ts';
import { union } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import { didYouMean, listOf, show } from '../template/wording.ts';
import { nameOf } from './choices.ts';
import { testOf } from './conditions.ts';
import { allows, type Finding, type PendingCheck, warning } from './finding.ts';
import { endsRun, type Graph, type StepNode } from './graph.ts';
import type { CheckModel } from './model.ts';
import type { Results } from './search.ts';
import type { Question } from './walk.ts';

/** Holds, for each step, the question whether it can start once its scope has. */
type StartQuestions = ReadonlyMap<StepNode, Question>;

export function flowChecks({ graphs }: CheckModel): PendingCheck[] {
  const steps = graphs.flatMap(({ nodes }) => nodes).filter(({ step }) => step.kind !== 'trigger');
  const starts: StartQuestions = new Map(
    steps.map((target) => [target, { target, slice: target.slice, preventers: new Map() }]),
  );
  return [
    ...[...starts].map(([node, question]) => deadStep(node, question, starts)),
    ...graphs.flatMap((graph) => [...emptyJoins(graph, starts), ...missedTerminals(graph, starts)]),
  ];
}

/** Returns the choices that lead into a graph, or undefined if a block around it never starts. */
function pathInto({ block }: Graph, starts: StartQuestions, results: Results): Choice[] | undefined {
  if (!block) return [];
  const question = starts.get(block);
  const [outer, own] = [pathInto(block.graph, starts, results), question ? results.paths.get(question) : []];
  return outer && own && [...outer, ...own];
}

/** Makes a check that reports a finding if the search finds a path into the graph, and one for the question. */
function reportIfPossible(
  graph: Graph,
  question: Question,
  starts: StartQuestions,
  report: (path: Choice[]) => Finding,
): PendingCheck {
  return {
    questions: [[graph, question]],
    findingFrom(results) {
      const [outer, own] = [pathInto(graph, starts, results), results.paths.get(question)];
      return outer && own && report([...outer, ...own]);
    },
  };
}

function deadStep(node: StepNode, question: Question, starts: StartQuestions): PendingCheck {
  const { graph } = node;
  const isDead = (each: StepNode, { paths, isComplete }: Results): boolean => {
    const asked = starts.get(each);
    return isComplete && asked !== undefined && !paths.has(asked);
  };
  return {
    questions: [[graph, question]],
    findingFrom(results) {
      if (!isDead(node, results) || allows(node, 'dead-step') || !pathInto(graph, starts, results)) return undefined;
      // Two terminals can be reached at the same time, so it is not a mistake that another one always ends the run
      // first.
      if (node.step.kind === 'terminal' && results.preemptedByEnd.has(question)) return undefined;
      const deadSource = node.sources.find((source) => isDead(source, results));
      const reason = results.preemptedByEnd.has(question)
        ? `${graph.block ? 'Its block' : 'The run'} always ends first.`
        : whyDead(graph, node, deadSource);
      const verb = node.step.kind === 'terminal' ? 'reaches' : 'runs';
      return warning('dead-step', node, `no path ${verb} it. ${reason}`, []);
    },
  };
}

function whyDead(graph: Graph, node: StepNode, deadSource: StepNode | undefined): string {
  const { step, sources, config } = node;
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
  const test = testOf(node);
  if (test) return `Wherever it is reached, ${show(test.key)} has no value for which its if holds.`;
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

function emptyJoins(graph: Graph, starts: StartQuestions): PendingCheck[] {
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
    return reportIfPossible(graph, { target, slice: target.slice, preventers }, starts, (path) =>
      warning('empty-join', target, message, path),
    );
  });
}

function missedTerminals(graph: Graph, starts: StartQuestions): PendingCheck[] {
  const ends = graph.nodes.filter(endsRun);
  const [first] = ends;
  if (!first || graph.nodes.some((node) => allows(node, 'no-terminal'))) return [];
  const others = ends.length > 1 ? ' or any other terminal' : '';
  const message = `${nameOf(graph)} can run out of steps without reaching it${others}, and then counts as completed.`;
  const question = { slice: union(ends.map(({ slice }) => slice)), preventers: new Map() };
  return [reportIfPossible(graph, question, starts, (path) => warning('no-terminal', first, message, path))];
}
