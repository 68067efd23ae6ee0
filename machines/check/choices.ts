// These functions create the choices that make up the path to a finding, and word them for the template's author.
import type { Choice } from '../template/issue.ts';
import { show } from '../template/wording.ts';
import type { StepNode } from './graph.ts';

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
  runs: (node: StepNode): Choice => choice('runs', node, `the runWhen of ${show(node.id)} holds`),
  skipped: (node: StepNode): Choice => choice('skipped', node, `${show(node.id)} is skipped by its runWhen`),
  unregistered: (node: StepNode): Choice =>
    choice('skipped', node, `${show(node.id)} is skipped, as its body is not registered`),
  unfinished: (node: StepNode): Choice => choice('unfinished', node, `${show(node.id)} has not finished yet`),
  forked: (node: StepNode): Choice => choice('forked', node, `the run ends at ${show(node.id)} and is forked`),
};

/** Returns a sentence to append to a finding, or empty text if the path has no choices. */
export function pathInWords(path: readonly Choice[]): string {
  const texts = path.map(({ text }) => text);
  const leftOut = texts.length - maxInMessage;
  if (leftOut > 1) texts.splice(maxInMessage / 2, leftOut, `${leftOut} more choices`);
  return texts.length === 0 ? '' : ` Path: ${texts.join(' → ')}.`;
}
