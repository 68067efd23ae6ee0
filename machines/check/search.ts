import { includes, union } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import type { StepNode } from './graph.ts';
import type { CheckModel } from './model.ts';
import { type MoveBudget, moveBudgetFor, type Question, walk } from './walk.ts';

/** Each step that is decided out of turn can double the positions of a walk. */
const maxDecidedAtOnce = 6;

export interface Results {
  /** The shortest path for each question whose answer is yes. */
  paths: Map<Question, Choice[]>;
  /** The questions whose answer is no only because the run ends first. */
  preemptedByEnd: Set<Question>;
  /** False if the search met its bound, so that the want of a path proves nothing. */
  isComplete: boolean;
}

/**
 * Answers questions about a whole template, under every order of its parallel steps.
 *
 * One order is enough for most of them. It matters only where a step is averted by one that it need not wait for, or
 * where the run can end while the step is pending. Those few questions get a walk of their own.
 */
export function search(model: CheckModel, questions: readonly Question[]): Results {
  const size = model.graph.nodes.length;
  const whole = { scope: -1n, mayStayOpen: 0n, isProof: false };
  const relaxed = new Map(questions.map((question) => [question, withoutRaces(question)]));
  const first = walk(model, { ...whole, passesEnds: false }, [...relaxed.values()], moveBudgetFor(size));
  // Had the run not ended, would these have come about, or come about sooner?
  const unended = walk(
    model,
    { ...whole, passesEnds: true },
    first.isComplete ? [...first.cutShort] : [],
    moveBudgetFor(size),
  );

  const results: Results = {
    paths: new Map(),
    preemptedByEnd: new Set(),
    isComplete: first.isComplete && unended.isComplete,
  };
  const budget = moveBudgetFor(3 * size);
  const terminals = model.graph.nodes.filter(({ step }) => step.kind === 'terminal');
  for (const [question, asked] of relaxed) {
    const path = first.paths.get(asked);
    const shortest = unended.paths.get(asked) ?? path;
    if (!shortest) continue;
    const racesEnd = !path || shortest.length < path.length;
    if (!racesEnd && asked === question) results.paths.set(question, path);
    else answerAlone(model, question, [...question.preventers.keys(), ...(racesEnd ? terminals : [])], budget, results);
  }
  return results;
}

/** The question without the preventers that its step need not wait for. If the answer to that is no, it is no to both. */
function withoutRaces(question: Question): Question {
  const { target, preventers } = question;
  const awaited = [...preventers].filter(([{ bit }]) => !target || includes(target.atStart, bit));
  return awaited.length === preventers.size ? question : { ...question, preventers: new Map(awaited) };
}

/**
 * Moves only what the step depends on, and lets each step that it need not wait for stay open. A skip beside it can
 * still matter, by reaching one of its `rivals` in the instant in which it starts.
 */
function answerAlone(
  model: CheckModel,
  question: Question,
  competitors: readonly StepNode[],
  budget: MoveBudget,
  results: Results,
): void {
  const { slice, target } = question;
  const mayStayOpen = target ? slice & ~target.atStart & ~target.bit : 0n;
  const decidedAtOnce = skippersOf(competitors).slice(0, maxDecidedAtOnce);
  const options = { scope: slice, mayStayOpen, decidedAtOnce, passesEnds: false, isProof: false };
  const asked = { ...question, slice: slice | union(decidedAtOnce.map(({ bit }) => bit)) };
  const { paths, cutShort, isComplete } = walk(model, options, [asked], budget);
  const path = paths.get(asked);
  if (path) results.paths.set(question, path);
  else if (cutShort.has(asked)) results.preemptedByEnd.add(question);
  results.isComplete &&= isComplete;
}

/** The steps whose `runWhen` can skip one of these, nearest first. */
function skippersOf(nodes: readonly StepNode[]): StepNode[] {
  const reached = new Set(nodes);
  for (const { step, sources } of reached) {
    if (step.kind !== 'join') for (const source of sources) reached.add(source);
  }
  return [...reached].filter(({ config }) => config.extras.runWhen);
}
