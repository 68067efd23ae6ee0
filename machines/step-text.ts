// Describes a step's loop and condition in a few words, for diagrams.
import { asText, isObject } from './json.ts';
import type { ItemList, PipelineStep, UntilCondition } from './template/model.ts';

const maxLength = 80;

/** Says what a loop goes over, or until when. It gives undefined for a step that is no loop. */
export function loopText({ each, as = 'item', repeat }: PipelineStep): string | undefined {
  if (repeat) return clip(`repeat until ${repeat.until.map(conditionText).join(' and ')}`);
  if (each === undefined) return undefined;
  return clip(
    `for each ${isObject(each) ? Object.keys(each).join(' and ') : `${as} of ${listText(each as ItemList)}`}`,
  );
}

/** Gives a step's `if`, or undefined if it has none. */
export function ifText({ config }: PipelineStep): string | undefined {
  return config.if === undefined ? undefined : clip(`${config.optional ? 'optional, ' : ''}if ${config.if}`);
}

function conditionText(condition: UntilCondition): string {
  if (typeof condition === 'string') return condition;
  return condition.route === undefined ? `${condition.step} completes` : `${condition.step} is ${condition.route}`;
}

function listText(list: ItemList): string {
  return typeof list === 'string' ? list : list.map(asText).join(', ');
}

function clip(text: string): string {
  const characters = [...text.trim().replace(/\s+/g, ' ')];
  return characters.slice(0, maxLength).join('') + (characters.length > maxLength ? '…' : '');
}
