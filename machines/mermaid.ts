import { arrowsOf } from './arrows.ts';
import { asText } from './json.ts';
import type { PipelineDefinition, PipelineStep, StepKind } from './template/model.ts';

const shapes: Readonly<Record<StepKind, [open: string, close: string]>> = {
  trigger: ['([', '])'],
  listen: ['[', ']'],
  router: ['{', '}'],
  join: ['[\\', '/]'],
  forEach: ['[[', ']]'],
  terminal: ['(((', ')))'],
};

/** Draws a template as a Mermaid flowchart. Nodes are numbered, so that the author's text appears only in labels. */
export function toMermaid({ steps }: PipelineDefinition): string {
  const names = new Map(steps.map(({ id }, index) => [id, `s${index}`]));
  const nodes = steps.map((step) => {
    const [open, close] = shapes[step.kind];
    return `${names.get(step.id)}${open}"${linesOf(step).map(asLabel).join('<br>')}"${close}`;
  });
  const arrows = arrowsOf(steps).map(({ from, to, route }) => {
    const label = route === undefined ? '' : `|"${asLabel(route)}"|`;
    return `${names.get(from)} -->${label} ${names.get(to)}`;
  });
  return ['flowchart TD', ...nodes, ...arrows].join('\n  ');
}

function linesOf({ id, config: { label, extras } }: PipelineStep): string[] {
  const title = label && label !== id ? [label, id] : [id];
  if (!extras?.runWhen) return title;
  const values = extras.runWhen.in.map((value) => (value === null ? 'absent' : asText(value)));
  return [...title, `when ${extras.runWhen.key} is ${values.join(' or ')}`];
}

/**
 * Escapes text for a label. Even between quotes, Mermaid interprets Markdown, HTML, icons, formulas, directives and
 * `direction TB`. So everything except words and harmless separators is written as character codes.
 */
function asLabel(text: string): string {
  const plain = /[\p{L}\p{M}\p{N}?,]|(?<=[\p{L}\p{N}])[_.-](?=[\p{L}\p{N}])|(?<=\S)(?<!direction) (?=\S)/u;
  const plainOrOther = new RegExp(`(${plain.source})|.`, 'gsu');
  return text.replace(plainOrOther, (character, kept?: string) => kept ?? `#${character.codePointAt(0)};`);
}
