import { graphlib, layout } from '@dagrejs/dagre';
import { type Edge, type Node, Position, type Rect, type XYPosition } from '@xyflow/react';
import { type Arrow, arrowsOf } from '../../../machines/arrows.ts';
import { allStepsOf, type Handlers, type PipelineStep } from '../../../machines/template/model.ts';
import { widthOfName } from '../ui/text-width.ts';

/** A graph draws the steps and handlers of a template. */
export type Drawing = Handlers & { steps: PipelineStep[] };

export type StepNode = Node<{ step: PipelineStep; isFolded?: boolean }, 'step' | 'block'>;
export type HandlersNode = Node<{ list: keyof Handlers }, 'handlers'>;
export type ArrowEdge = Edge<{ arrow: Arrow; points: XYPosition[]; middle: XYPosition }, 'arrow'>;

export interface Layout {
  /** A box comes before the nodes inside it. All positions are relative to the whole graph. */
  nodes: (StepNode | HandlersNode)[];
  edges: ArrowEdge[];
  bounds: Rect;
}

type Size = Pick<Rect, 'width' | 'height'>;

/** A part of the graph knows its size, and adds its nodes and edges to the layout once it is told where it lies. */
interface Part extends Size {
  draw(corner: XYPosition): void;
}

const stepHeight = 46;
const minStepWidth = 184;
/** A loop's note is longer, since it counts its items. */
const minLoopWidth = 256;
/** A step's icon and padding take this much of its width, and a block's fold button takes more. */
const iconWidth = 56;
const foldButtonWidth = 32;
const padding = 16;
const handlersTitleHeight = 16;

export function layOut(drawing: Drawing, folded: readonly string[]): Layout {
  const builder = new LayoutBuilder(folded);
  const { width, height, draw } = builder.scope(drawing);
  draw({ x: 0, y: 0 });
  return { nodes: builder.nodes, edges: builder.edges, bounds: { x: 0, y: 0, width, height } };
}

/** Finds the box that shows a step's name, or else that of the folded block which hides it. */
export function titleBoxOf({ nodes }: Layout, stepId: string | undefined): Rect {
  const shows = ({ step, isFolded }: StepNode['data']): boolean =>
    (isFolded ? allStepsOf({ steps: [step] }) : [step]).some(({ id }) => id === stepId);
  const node = nodes.find(({ data }) => 'step' in data && shows(data)) ?? nodes[0];
  return { x: 0, y: 0, ...node?.position, width: node?.width ?? minStepWidth, height: stepHeight };
}

/** Lays out each list of steps by itself, from the inside out. No arrow crosses the border of a block. */
class LayoutBuilder {
  readonly nodes: Layout['nodes'] = [];
  readonly edges: ArrowEdge[] = [];
  /** React Flow and dagre are given numbers, since an id may be any text. */
  readonly #numbers = new Map<string, string>();
  readonly #folded: readonly string[];

  constructor(folded: readonly string[]) {
    this.#folded = folded;
  }

  /** Puts the handlers below the steps. */
  scope({ steps, ...handlers }: Partial<Drawing>): Part {
    const lists = (['onFailure', 'finally'] as const).filter((list) => handlers[list]?.length);
    const main = steps ? [this.#steps(steps, arrowsOf(steps))] : [];
    return stacked([...main, ...lists.map((list) => this.#handlers(list, handlers[list] ?? []))]);
  }

  #numberOf(id: string): string {
    const number = this.#numbers.get(id) ?? `s${this.#numbers.size}`;
    this.#numbers.set(id, number);
    return number;
  }

  #handlers(list: keyof Handlers, steps: PipelineStep[]): Part {
    const order = steps.slice(1).map(({ id }, index) => ({ from: steps[index]?.id ?? '', to: id }));
    return boxed(this.#steps(steps, order), handlersTitleHeight, 0, (box) =>
      this.nodes.push({ id: `h${this.nodes.length}`, type: 'handlers', data: { list }, ...box }),
    );
  }

  #step(step: PipelineStep): Part {
    const hasInside = Boolean(step.steps || step.onFailure?.length || step.finally?.length);
    const isFolded = hasInside && this.#folded.includes(step.id);
    const node = { id: this.#numberOf(step.id), type: hasInside ? 'block' : 'step', data: { step, isFolded } } as const;
    const minWidth = step.each !== undefined || step.repeat ? minLoopWidth : minStepWidth;
    const nameWidth = iconWidth + widthOfName(step.config.label || step.id);
    const size = { width: Math.max(minWidth, nameWidth) + (hasInside ? foldButtonWidth : 0), height: stepHeight };
    const add = (box: Box): void => void this.nodes.push({ ...node, ...box });
    if (hasInside && !isFolded) return boxed(this.scope(step), stepHeight, size.width, add);
    return { ...size, draw: (corner) => add(boxAt(corner, size)) };
  }

  /** Places sibling steps from top to bottom. */
  #steps(steps: readonly PipelineStep[], arrows: Arrow[]): Part {
    const parts = new Map(steps.map((step) => [this.#numberOf(step.id), this.#step(step)]));
    const lines = arrows.map((arrow, index) => ({
      arrow,
      v: this.#numberOf(arrow.from),
      w: this.#numberOf(arrow.to),
      name: `a${index}`,
    }));
    const graph = new graphlib.Graph({ multigraph: true }).setGraph({ nodesep: 20, ranksep: 38, edgesep: 16 });
    for (const [number, { width, height }] of parts) graph.setNode(number, { width, height });
    for (const { arrow, v, w, name } of lines) {
      const label = arrow.route === undefined ? {} : { width: widthOfName(arrow.route) + 8, height: 22, labelpos: 'c' };
      graph.setEdge(v, w, label, name);
    }
    layout(graph);

    const { width = 0, height = 0 } = graph.graph();
    const isMirrored = readsBackwards([...parts.keys()].map((number) => graph.node(number)));
    const draw = (corner: XYPosition): void => {
      const place = ({ x, y }: XYPosition): XYPosition => ({
        x: corner.x + (isMirrored ? width - x : x),
        y: corner.y + y,
      });
      for (const [number, part] of parts) {
        const { x, y } = place(graph.node(number));
        part.draw({ x: x - part.width / 2, y: y - part.height / 2 });
      }
      for (const { arrow, v, w, name } of lines) {
        const { points, x = 0, y = 0 } = graph.edge(v, w, name);
        // Dagre's first and last points are wherever the line meets a box, and ours are the handles.
        const data = { arrow, points: points.slice(1, -1).map(place), middle: place({ x, y }) };
        const id = `a${this.edges.length}`;
        this.edges.push({ id, type: 'arrow', source: v, target: w, data, domAttributes: { 'aria-hidden': true } });
      }
    };
    return { width, height, draw };
  }
}

type Box = Pick<Node, 'position' | 'width' | 'height' | 'measured' | 'handles'>;

/** With the handles and the size given, React Flow can draw the arrows of steps that have never been in view. */
function boxAt(position: XYPosition, { width, height }: Size): Box {
  const handles = [
    { type: 'target' as const, position: Position.Top, x: width / 2, y: 0 },
    { type: 'source' as const, position: Position.Bottom, x: width / 2, y: height },
  ];
  return { position, width, height, measured: { width, height }, handles };
}

/** Surrounds a part with a box that has room for a title. */
function boxed(inside: Part, titleHeight: number, minWidth: number, addBox: (box: Box) => void): Part {
  const size = {
    width: Math.max(minWidth, inside.width + 2 * padding),
    height: titleHeight + inside.height + 2 * padding,
  };
  return {
    ...size,
    draw({ x, y }) {
      addBox(boxAt({ x, y }, size));
      inside.draw({ x: x + (size.width - inside.width) / 2, y: y + titleHeight + padding });
    },
  };
}

function stacked(parts: Part[]): Part {
  const width = Math.max(...parts.map((part) => part.width));
  return {
    width,
    height: parts.reduce((sum, part) => sum + part.height + padding, -padding),
    draw({ x, y }) {
      let top = y;
      for (const part of parts) {
        part.draw({ x: x + (width - part.width) / 2, y: top });
        top += part.height + padding;
      }
    },
  };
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
