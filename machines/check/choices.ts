// These functions create the choices that make up the path to a finding, and word them for the template's author.
import type { Choice } from '../template/issue.ts';
import { show } from '../template/wording.ts';
import type { Graph, StepNode } from './graph.ts';

const maxInMessage = 50;

function choice(type: Choice['type'], { id }: StepNode, text: string): Choice {
  return { type, stepId: id, text };
}

export const choose = {
  trigger: (node: StepNode, text = `the run enters at ${show(node.id)}`): Choice => choice('trigger', node, text),
  route: (node: StepNode, route: string | undefined): Choice =>
    route === undefined
      ? choice('route', node, `${show(node.id)} chooses some other route`)
      : { ...choice('route', node, `${show(node.id)} chooses ${show(route)}`), route },
  fails: (node: StepNode): Choice => choice('fails', node, `${show(node.id)} fails under continueOnFail`),
  runs: (node: StepNode): Choice =>
    choice('runs', node, `the ${node.config.extras.runWhen ? 'runWhen' : 'if'} of ${show(node.id)} holds`),
  skipped: (node: StepNode): Choice => choice('skipped', node, `${show(node.id)} is skipped by its runWhen`),
  ifIsFalse: (node: StepNode): Choice => choice('skipped', node, `${show(node.id)} is skipped by its if`),
  nothingToUndo: (node: StepNode): Choice => choice('skipped', node, `${show(node.id)} has nothing to undo`),
  nothingFails: (node: StepNode): Choice => choice('skipped', node, `nothing fails, so ${show(node.id)} is skipped`),
  unregistered: (node: StepNode): Choice =>
    choice('skipped', node, `${show(node.id)} is skipped, as its body is not registered`),
  unfinished: (node: StepNode): Choice => choice('unfinished', node, `${show(node.id)} has not finished yet`),
  forked: (node: StepNode): Choice =>
    choice('forked', node, `${nameOf(node.graph)} ends at ${show(node.id)} and is forked`),
  /** The step fails, and that is not tolerated. */
  stops: (node: StepNode): Choice => choice('fails', node, `${show(node.id)} fails`),
  itemFails: (block: StepNode): Choice =>
    choice('fails', block, `an item of ${show(block.id)} fails under onItemFailure: continue`),
  empty: (block: StepNode): Choice => choice('empty', block, `${show(block.id)} has no items`),
  ends: (node: StepNode): Choice => choice('ends', node, `${nameOf(node.graph)} ends at ${show(node.id)}`),
  edits: (node: StepNode): Choice => choice('runs', node, `${show(node.id)} runs in chat mode`),
  again: (node: StepNode, text: string): Choice => choice('again', node, text),
};

/** Names what one execution of a graph is: the run, a block, one of its items or one of its rounds. */
export function nameOf({ block, scope }: Graph): string {
  if (!block) return 'the run';
  return `${{ once: 'the block', each: 'an item of', repeat: 'a round of' }[scope.type]} ${show(block.id)}`;
}

/** Returns a sentence to append to a finding, or empty text if the path has no choices. */
export function pathInWords(path: readonly Choice[]): string {
  const texts = path.map(({ text }) => text);
  const leftOut = texts.length - maxInMessage;
  if (leftOut > 1) texts.splice(maxInMessage / 2, leftOut, `${leftOut} more choices`);
  return texts.length === 0 ? '' : ` Path: ${texts.join(' → ')}.`;
}
