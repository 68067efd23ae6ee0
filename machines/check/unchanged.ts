// This is the half of `unchanged` that is proved when a template is saved: no agent that may edit files runs between the
// latest start of the required step and the end of the rule's step. The engine compares the files themselves.
import type { StepRecord } from '../chart/context.ts';
import { includes } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import { show } from '../template/wording.ts';
import { choose } from './choices.ts';
import type { StepNode } from './graph.ts';
import type { CheckModel } from './model.ts';
import { chainOf, holderIn, repetitionOf, runsItemsTogether, siblingsAround } from './nesting.ts';
import type { ProofSearch } from './proof-search.ts';
import { Prover } from './prover.ts';

const spaceKey = 'pipeline_space_id';

/** Returns an agent step that can edit files in between, and how. The rule must hold apart from its `unchanged`. */
export function editBetween(
  search: ProofSearch,
  required: StepNode,
  target: StepNode,
): { reason: string; path: Choice[] } | undefined {
  for (const agent of search.model.nodes) {
    const mode = chatModeOf(agent, search.model);
    const order = mode && new EditOrder(search, agent, required, target).between();
    const path = order && search.pathThrough(chainOf(agent));
    if (!order || !path) continue;
    const between = `between the start of ${show(required.id)} and the end of ${show(target.id)}`;
    const remedy = `Have it end before ${show(required.id)} starts, or give it "mode: review"`;
    return {
      reason: `the agent step ${show(agent.id)}, which ${mode}, can edit them ${between}. ${remedy}`,
      path: [...path, ...order],
    };
  }
  return undefined;
}

/** Says why a step's agents may edit files, or returns undefined if they may not. */
function chatModeOf(node: StepNode, { definition, nodes }: CheckModel): string | undefined {
  const { body, config, inner } = node;
  const isAgent = body ? body.runsAgents : !inner && (config.agentId ?? config.teamId) !== undefined;
  if (!isAgent) return undefined;
  if (config.mode !== undefined) return config.mode === 'chat' ? 'is in chat mode' : undefined;
  if (definition.mode === 'chat') return "is in the template's chat mode";

  const { spaceId } = config.extras;
  const key =
    spaceId === undefined || spaceId === null ? spaceKey : /^\{\{\s*([\w.-]+)\s*\}\}$/.exec(`${spaceId}`)?.[1];
  const creators = nodes.filter(({ writes, inner }) => !inner && key !== undefined && writes.includes(key));
  const isGiven = definition.inputs.some((input) => input.key === key) || (key !== spaceKey && creators.length === 0);
  const isKnownSpace = ({ step, config }: StepNode): boolean =>
    // The space of a pull request keeps the mode in which it was first opened, perhaps by another template.
    step.bodyKey === 'messaging.createSpace' && !config.extras.pr;
  if (creators.some(({ config }) => config.extras.mode === 'chat')) return 'works in a space in chat mode';
  return isGiven || !creators.every(isKnownSpace) ? 'works in a space that may be in chat mode' : undefined;
}

/** Works out where one agent step can run, relative to the two steps of a rule. */
class EditOrder {
  readonly #search: ProofSearch;
  readonly #agent: StepNode;
  readonly #required: StepNode;
  readonly #target: StepNode;

  constructor(search: ProofSearch, agent: StepNode, required: StepNode, target: StepNode) {
    this.#search = search;
    this.#agent = agent;
    this.#required = required;
    this.#target = target;
  }

  /** Returns the choices, from the agent's start on, that put it between the two steps, or undefined if none can. */
  between(): Choice[] | undefined {
    const edits = choose.edits(this.#agent);
    const isShared = ({ inner }: StepNode): boolean =>
      inner !== undefined && [this.#required, this.#target].some((node) => holderIn(inner, node));
    const together = chainOf(this.#agent).find((block) => isShared(block) && runsItemsTogether(block));
    if (together) return [choose.again(together, `another item of ${show(together.id)} runs at the same time`), edits];
    if (this.#endsBeforeRequired() || this.#isFollowedByAnotherRound()) return undefined;

    const [agent, target] = siblingsAround(this.#agent, this.#target);
    if (agent.handler && agent !== target && !target.handler) {
      if (this.#undoes(agent, this.#required)) return undefined;
      const retry = choose.again(this.#target, `a retry starts ${show(this.#target.id)} again`);
      return [choose.stops(this.#target), edits, retry];
    }
    if (agent === target || target.handler || !this.#startsOnlyAfter(agent, target, () => true)) return [edits];
    const undoer =
      includes(agent.slice, target.bit) &&
      this.#search.model.nodes.find((node) => this.#undoes(node, this.#target) && !this.#undoes(node, this.#required));
    if (undoer)
      return [
        edits,
        choose.again(this.#target, `${show(undoer.id)} runs, and a retry starts ${show(this.#target.id)} again`),
      ];
    // The agent comes after the rule's step, but a loop without the required step can start the rule's step again.
    const loop = chainOf(agent)
      .slice(1)
      .find((block) => block.inner && repetitionOf(block) && !holderIn(block.inner, this.#required));
    return loop && [edits, choose.again(loop, `${show(loop.id)} goes on to another ${repetitionOf(loop)}`)];
  }

  #endsBeforeRequired(): boolean {
    const [agent, required] = siblingsAround(this.#agent, this.#required);
    if (required.handler) return agent.index < required.index;
    return agent !== required && !agent.handler && this.#startsOnlyAfter(required, agent, () => true);
  }

  /**
   * Says whether the agent runs only in rounds whose `until` does not hold, of a loop that has the required step and
   * that the rule's step comes after. The last round then starts the required step again.
   */
  #isFollowedByAnotherRound(): boolean {
    return chainOf(this.#agent).some(({ inner, step }) => {
      if (!inner || !holderIn(inner, this.#required) || holderIn(inner, this.#target)) return false;
      const agent = holderIn(inner, this.#agent);
      return step.repeat?.until.some((condition) => {
        if (typeof condition === 'string' || !agent) return false;
        const named = inner.get(condition.step);
        if (named.inner) return false;
        const isUnmet = ({ status, route }: StepRecord): boolean =>
          status !== 'completed' || (condition.route !== undefined && route !== condition.route);
        return this.#startsOnlyAfter(agent, named, isUnmet) && this.#completesBeforeTarget(inner.block as StepNode);
      });
    });
  }

  /** Says whether a block that holds the required step has completed whenever the rule's step starts. */
  #completesBeforeTarget(block: StepNode): boolean {
    return !new Prover(this.#search, [block]).startWithout(this.#target);
  }

  /** Says whether a retry runs this step again once the handler has begun, because it is or follows the undone step. */
  #undoes({ config: { undoes } }: StepNode, step: StepNode): boolean {
    if (undoes === undefined) return false;
    const undone = this.#search.model.outermost(undoes);
    const [holder, undoneHolder] = siblingsAround(step, undone);
    return holder === undoneHolder ? undone === holder : includes(holder.slice, undoneHolder.bit);
  }

  /** Says whether a step starts only once its sibling has settled, and has a record that passes the test. */
  #startsOnlyAfter(step: StepNode, sibling: StepNode, test: (record: StepRecord) => boolean): boolean {
    const mayStayOpen = step.slice & ~step.atStart & ~step.bit;
    return !this.#search.pathTo(step, new Map([[sibling, test]]), mayStayOpen);
  }
}
