import { asText } from './json.ts';
import type { PipelineDefinition, PipelineStep, StepKind, StepTrigger } from './template/model.ts';

const shapes: Readonly<Record<StepKind, [open: string, close: string]>> = {
  trigger: ['([', '])'],
  listen: ['[', ']'],
  router: ['{', '}'],
  join: ['[\\', '/]'],
  forEach: ['[[', ']]'],
  terminal: ['(((', ')))'],
};

/** A template as a Mermaid flowchart. Nodes are numbered, so that the author's text stands only in labels. */
export function toMermaid({ steps }: PipelineDefinition): string {
  const names = new Map(steps.map(({ id }, index) => [id, `s${index}`]));
  const triggerIds = steps.filter(({ kind }) => kind === 'trigger').map(({ id }) => id);
  const nodes = steps.map((step) => {
    const [open, close] = shapes[step.kind];
    return `${names.get(step.id)}${open}"${linesOf(step).map(asLabel).join('<br>')}"${close}`;
  });
  const arrows = steps.flatMap((step) =>
    edgesOf(step, triggerIds).flatMap(({ sourceStepIds, routeKey }) =>
      sourceStepIds.map((source, index) => {
        const route = index === 0 && routeKey !== undefined ? `|"${asLabel(routeKey)}"|` : '';
        return `${names.get(source)} -->${route} ${names.get(step.id)}`;
      }),
    ),
  );
  return ['flowchart TD', ...nodes, ...new Set(arrows)].join('\n  ');
}

function linesOf({ id, config: { label, extras } }: PipelineStep): string[] {
  const title = label && label !== id ? [label, id] : [id];
  if (!extras?.runWhen) return title;
  const values = extras.runWhen.in.map((value) => (value === null ? 'absent' : asText(value)));
  return [...title, `when ${extras.runWhen.key} is ${values.join(' or ')}`];
}

function edgesOf({ kind, triggers, waitForStepIds }: PipelineStep, triggerIds: string[]): StepTrigger[] {
  const edges = waitForStepIds ? [{ sourceStepIds: waitForStepIds }] : triggers;
  const hasSource = edges.some(({ sourceStepIds }) => sourceStepIds.length > 0);
  return hasSource || kind === 'trigger' ? edges : [{ sourceStepIds: triggerIds }];
}

/**
 * Even between quotes Mermaid reads Markdown, HTML, icons, formulas, directives and `direction TB`. So all but words,
 * and what harmlessly stands between them, is written as character codes.
 */
function asLabel(text: string): string {
  const plain = /[\p{L}\p{M}\p{N}?,]|(?<=[\p{L}\p{N}])[_.-](?=[\p{L}\p{N}])|(?<=\S)(?<!direction) (?=\S)/u;
  const plainOrOther = new RegExp(`(${plain.source})|.`, 'gsu');
  return text.replace(plainOrOther, (character, kept?: string) => kept ?? `#${character.codePointAt(0)};`);
}
