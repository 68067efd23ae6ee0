import { arrowsOf } from './arrows.ts';
import { asText } from './json.ts';
import { ifText, loopText } from './step-text.ts';
import {
  allStepsOf,
  type Handlers,
  type PipelineDefinition,
  type PipelineStep,
  type StepKind,
} from './template/model.ts';

const shapes: Readonly<Record<StepKind, [open: string, close: string]>> = {
  trigger: ['([', '])'],
  listen: ['[', ']'],
  router: ['{', '}'],
  join: ['[\\', '/]'],
  forEach: ['[[', ']]'],
  terminal: ['(((', ')))'],
};

type NameOf = (id: string) => string;

/**
 * Draws a template as a Mermaid flowchart, with a subgraph for each block and each list of handlers. Nodes are numbered,
 * so that the author's text appears only in labels.
 */
export function toMermaid(definition: PipelineDefinition): string {
  const names = new Map(allStepsOf(definition).map(({ id }, index) => [id, `s${index}`]));
  const nameOf: NameOf = (id) => names.get(id) ?? '';
  const lines = [...drawSteps(definition.steps, nameOf), ...drawHandlers(definition, 'run', nameOf)];
  return ['flowchart TD', ...lines].join('\n  ');
}

function drawSteps(steps: readonly PipelineStep[], nameOf: NameOf): string[] {
  const arrows = arrowsOf(steps).map(({ from, to, route }) => {
    const label = route === undefined ? '' : `|"${asLabel(route)}"|`;
    return `${nameOf(from)} -->${label} ${nameOf(to)}`;
  });
  return [...steps.flatMap((step) => drawStep(step, nameOf)), ...arrows];
}

function drawStep(step: PipelineStep, nameOf: NameOf): string[] {
  const name = nameOf(step.id);
  const lines = linesOf(step).map(asLabel);
  const [open, close] = shapes[step.each !== undefined || step.repeat ? 'forEach' : step.kind];
  const node = (nodeName: string): string => `${nodeName}${open}"${lines.join('<br>')}"${close}`;
  const handlers = drawHandlers(step, name, nameOf);
  // Mermaid leaves room for one line in a subgraph's title.
  if (step.steps) return subgraph(name, lines.join(', '), [...drawSteps(step.steps, nameOf), ...handlers]);
  return handlers.length > 0 ? subgraph(name, asLabel(step.id), [node(`${name}_loop`), ...handlers]) : [node(name)];
}

/** Handlers run in order whatever the one before did, so a dotted arrow joins them. */
function drawHandlers(owner: Handlers, ownerName: string, nameOf: NameOf): string[] {
  return (['onFailure', 'finally'] as const).flatMap((list) => {
    const handlers = owner[list] ?? [];
    if (handlers.length === 0) return [];
    const order = handlers.length > 1 ? [handlers.map(({ id }) => nameOf(id)).join(' -.-> ')] : [];
    return subgraph(`${ownerName}_${list}`, list, [...handlers.flatMap((step) => drawStep(step, nameOf)), ...order]);
  });
}

function subgraph(name: string, title: string, lines: string[]): string[] {
  return [`subgraph ${name} ["${title}"]`, ...lines.map((line) => `  ${line}`), 'end'];
}

function linesOf(step: PipelineStep): string[] {
  const { label, extras: { runWhen } = {}, undoes } = step.config;
  const values = runWhen?.in.map((value) => (value === null ? 'absent' : asText(value)));
  return [
    label && label !== step.id ? label : undefined,
    step.id,
    loopText(step),
    ifText(step),
    runWhen && `when ${runWhen.key} is ${values?.join(' or ')}`,
    undoes && `undoes ${undoes}`,
  ].filter((line) => line !== undefined);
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
