import { includes, union } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import { hasCondition, type StepNode } from './graph.ts';
import type { ScopeModel } from './scope-model.ts';
import { type MoveBudget, moveBudgetFor, type Question, walk } from './walk.ts';

/** Each step in `decidedAtOnce` can double the positions of a walk, so their number is capped. */
const maxDecidedAtOnce = 6;

export interface Results {
  /** This holds the shortest path for each question whose answer is yes. */
  paths: Map<Question, Choice[]>;
  /** The answer to these questions is no only because the run ends first. */
  preemptedByEnd: Set<Question>;
  /** This is false if the search ran out of budget. A missing path then proves nothing. */
  isComplete: boolean;
}

/**
 * Answers questions about a whole scope, for every order of its parallel steps.
 *
 * One order is enough for most questions. The order matters only if the target need not wait for one of its preventers,
 * or if the run can end while the target is pending. Each of those questions gets a walk of its own.
 */
export function search(model: ScopeModel, questions: readonly Question[]): Results {
  const size = model.graph.nodes.length;
  const whole = { scope: -1n, mayStayOpen: 0n, isProof: false };
  const relaxed = new Map(questions.map((question) => [question, withoutRaces(question)]));
  const first = walk(model, { ...whole, passesEnds: false }, [...relaxed.values()], moveBudgetFor(size));
  // A second walk ignores the end of the run, to find the paths that the end prevented or made longer.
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

/**
 * Removes the preventers that the target need not wait for. If the new question's answer is no, so is the original's.
 */
function withoutRaces(question: Question): Question {
  const { target, preventers } = question;
  const awaited = [...preventers].filter(([{ bit }]) => !target || includes(target.atStart, bit));
  return awaited.length === preventers.size ? question : { ...question, preventers: new Map(awaited) };
}

/**
 * Answers one question in a walk of its own. The walk moves only the steps that the target depends on, and may leave
 * open each one that the target need not wait for. A skip elsewhere still matters if it reaches one of the
 * `competitors` just as the target starts.
 */
function answerAlone(
  model: ScopeModel,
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

/** Returns the steps whose condition can skip one of these nodes, nearest first. */
function skippersOf(nodes: readonly StepNode[]): StepNode[] {
  const reached = new Set(nodes);
  for (const { step, sources } of reached) {
    if (step.kind !== 'join') for (const source of sources) reached.add(source);
  }
  return [...reached].filter(hasCondition);
}
