import { includes, union } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import type { Node } from './graph.ts';
import type { Model } from './model.ts';
import { type Bound, boundFor, type Question, walk } from './walk.ts';

/** Each step that is decided out of turn can double the positions of a walk. */
const mostPrompt = 6;

export interface Results {
  /** The shortest path for each question whose answer is yes. */
  paths: Map<Question, Choice[]>;
  /** The questions whose answer is no only because the run ends first. */
  forestalled: Set<Question>;
  /** False if the search met its bound, so that the want of a path proves nothing. */
  isComplete: boolean;
}

/**
 * Answers questions about a whole template, under every order of its parallel steps.
 *
 * One order is enough for most of them. It matters only where a step is averted by one that it need not wait for, or
 * where the run can end while the step is pending. Those few questions get a walk of their own.
 */
export function search(model: Model, questions: readonly Question[]): Results {
  const size = model.graph.nodes.length;
  const whole = { scope: -1n, mayLinger: 0n, isWary: false };
  const relaxed = new Map(questions.map((question) => [question, withoutRaces(question)]));
  const first = walk(model, { ...whole, passesEnds: false }, [...relaxed.values()], boundFor(size));
  // Had the run not ended, would these have come about, or come about sooner?
  const unended = walk(
    model,
    { ...whole, passesEnds: true },
    first.isComplete ? [...first.cutShort] : [],
    boundFor(size),
  );

  const results: Results = {
    paths: new Map(),
    forestalled: new Set(),
    isComplete: first.isComplete && unended.isComplete,
  };
  const bound = boundFor(3 * size);
  const terminals = model.graph.nodes.filter(({ step }) => step.kind === 'terminal');
  for (const [question, asked] of relaxed) {
    const path = first.paths.get(asked);
    const shortest = unended.paths.get(asked) ?? path;
    if (!shortest) continue;
    const racesEnd = !path || shortest.length < path.length;
    if (!racesEnd && asked === question) results.paths.set(question, path);
    else answerAlone(model, question, [...question.averters.keys(), ...(racesEnd ? terminals : [])], bound, results);
  }
  return results;
}

/** The question without the averters that its step need not wait for. If the answer to that is no, it is no to both. */
function withoutRaces(question: Question): Question {
  const { target, averters } = question;
  const awaited = [...averters].filter(([{ bit }]) => !target || includes(target.atStart, bit));
  return awaited.length === averters.size ? question : { ...question, averters: new Map(awaited) };
}

/**
 * Moves only what the step depends on, and lets each step that it need not wait for stay open. A skip beside it can
 * still matter, by reaching one of its `rivals` in the instant in which it starts.
 */
function answerAlone(model: Model, question: Question, rivals: readonly Node[], bound: Bound, results: Results): void {
  const { slice, target } = question;
  const mayLinger = target ? slice & ~target.atStart & ~target.bit : 0n;
  const prompt = skippersOf(rivals).slice(0, mostPrompt);
  const ground = { scope: slice, mayLinger, prompt, passesEnds: false, isWary: false };
  const asked = { ...question, slice: slice | union(prompt.map(({ bit }) => bit)) };
  const { paths, cutShort, isComplete } = walk(model, ground, [asked], bound);
  const path = paths.get(asked);
  if (path) results.paths.set(question, path);
  else if (cutShort.has(asked)) results.forestalled.add(question);
  results.isComplete &&= isComplete;
}

/** The steps whose `runWhen` can skip one of these, nearest first. */
function skippersOf(nodes: readonly Node[]): Node[] {
  const reached = new Set(nodes);
  for (const { step, sources } of reached) {
    if (step.kind !== 'join') for (const source of sources) reached.add(source);
  }
  return [...reached].filter(({ config }) => config.extras.runWhen);
}
