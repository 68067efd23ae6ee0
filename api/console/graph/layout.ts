import { graphlib, layout } from '@dagrejs/dagre';
import { type Edge, type Node, Position, type Rect, type XYPosition } from '@xyflow/react';
import { type Arrow, arrowsOf } from '../../../machines/arrows.ts';
import type { PipelineStep } from '../../../machines/template/model.ts';

export type StepNode = Node<{ step: PipelineStep }, 'step'>;
export type ArrowEdge = Edge<{ arrow: Arrow; points: XYPosition[]; middle: XYPosition }, 'arrow'>;

export interface Layout {
  nodes: StepNode[];
  edges: ArrowEdge[];
  bounds: Rect;
}

export const stepSize = { width: 176, height: 46 };

/** With these and the size given, React Flow can draw the arrows of steps that have never been in view. */
const handles = [
  { type: 'target' as const, position: Position.Top, x: stepSize.width / 2, y: 0 },
  { type: 'source' as const, position: Position.Bottom, x: stepSize.width / 2, y: stepSize.height },
];

/** Places the steps from top to bottom. Dagre is given their indexes, since an id may be any text. */
export function layOut(steps: readonly PipelineStep[]): Layout {
  const numbers = new Map(steps.map(({ id }, index) => [id, `s${index}`]));
  const numberOf = (id: string): string => numbers.get(id) ?? '';
  const arrows = arrowsOf(steps).map((arrow, index) => ({
    arrow,
    v: numberOf(arrow.from),
    w: numberOf(arrow.to),
    name: `a${index}`,
  }));

  const graph = new graphlib.Graph({ multigraph: true }).setGraph({ nodesep: 20, ranksep: 38, edgesep: 16 });
  for (const number of numbers.values()) graph.setNode(number, { ...stepSize });
  for (const { arrow, v, w, name } of arrows) {
    const label =
      arrow.route === undefined ? {} : { width: Math.min(arrow.route.length, 20) * 7 + 16, height: 22, labelpos: 'c' };
    graph.setEdge(v, w, label, name);
  }
  layout(graph);

  const { width = 0, height = 0 } = graph.graph();
  const centres: XYPosition[] = steps.map(({ id }) => graph.node(numberOf(id)));
  const isMirrored = readsBackwards(centres);
  const place = ({ x, y }: XYPosition): XYPosition => ({ x: isMirrored ? width - x : x, y });

  const nodes = steps.map((step): StepNode => {
    const { x, y } = place(graph.node(numberOf(step.id)));
    const position = { x: x - stepSize.width / 2, y: y - stepSize.height / 2 };
    return { id: numberOf(step.id), type: 'step', data: { step }, position, handles, ...stepSize, measured: stepSize };
  });
  const edges = arrows.map(({ arrow, v, w, name }): ArrowEdge => {
    const { points, x = 0, y = 0 } = graph.edge(v, w, name);
    // Dagre's first and last points are wherever the line meets a box, and ours are the handles.
    const data = { arrow, points: points.slice(1, -1).map(place), middle: place({ x, y }) };
    return { id: name, type: 'arrow', source: v, target: w, data, domAttributes: { 'aria-hidden': true } };
  });
  return { nodes, edges, bounds: { x: 0, y: 0, width, height } };
}

/** Dagre may return a layout or its mirror image. People expect the template's order from left to right. */
function readsBackwards(centres: XYPosition[]): boolean {
  const lastInRow = new Map<number, number>();
  let forwards = 0;
  for (const { x, y } of centres) {
    forwards += Math.sign(x - (lastInRow.get(y) ?? x));
    lastInRow.set(y, x);
  }
  return forwards < 0;
}
