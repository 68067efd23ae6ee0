import type { StepSet } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import type { Graph, StepNode } from './graph.ts';
import type { CheckModel } from './model.ts';
import { moveBudgetFor, type Question, walk } from './walk.ts';

/**
 * Makes the walks of one proof. Each has its own budget, and moves only the steps that its question depends on. A proof
 * relies neither on the state nor on the end of the run, because a fork can change the state and can go on past the end.
 */
export class ProofSearch {
  readonly model: CheckModel;
  /** This is false once a walk has run out of budget without a path. The proof then proves nothing. */
  isComplete = true;

  constructor(model: CheckModel) {
    this.model = model;
  }

  /**
   * Returns a path through the target's own graph on which it starts and is not prevented. A handler needs no choices
   * to start.
   */
  pathTo(target: StepNode, preventers: Question['preventers'] = new Map(), mayStayOpen = 0n): Choice[] | undefined {
    return target.handler ? [] : this.#walk(target.graph, { target, slice: target.slice, preventers }, mayStayOpen);
  }

  /** Returns a path on which each of these nested steps starts, the outermost first, or undefined if one never does. */
  pathThrough(innermostFirst: readonly StepNode[]): Choice[] | undefined {
    const paths = innermostFirst.toReversed().map((node) => this.pathTo(node));
    return paths.every((path) => path !== undefined) ? paths.flat() : undefined;
  }

  /** Returns a path on which all the steps in `slice` settle, and none of the preventers passes its test. */
  pathPast(graph: Graph, slice: StepSet, preventers: Question['preventers']): Choice[] | undefined {
    return this.#walk(graph, { slice, preventers }, 0n);
  }

  #walk(graph: Graph, question: Question, mayStayOpen: StepSet): Choice[] | undefined {
    const options = { scope: question.slice, mayStayOpen, passesEnds: true, isProof: true };
    const budget = moveBudgetFor(graph.among(question.slice).length);
    const { paths, isComplete } = walk(this.model.of(graph), options, [question], budget);
    const path = paths.get(question);
    this.isComplete &&= isComplete || path !== undefined;
    return path;
  }
}
