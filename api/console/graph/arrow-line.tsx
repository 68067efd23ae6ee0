import type { EdgeProps, XYPosition } from '@xyflow/react';
import { type ReactNode, use } from 'react';
import type { ArrowEdge } from './layout.ts';
import { PaintContext } from './paint.ts';

const head = 5;
/** The straight piece before the head, which would otherwise sit on a bend. */
const neck = 5;

/** A curve through the points, which leaves and meets each going straight down. */
function curve(from: XYPosition, through: XYPosition[]): string {
  const parts = through.map(({ x, y }, index) => {
    const before = through[index - 1] ?? from;
    const halfway = (before.y + y) / 2;
    return `C${before.x} ${halfway} ${x} ${halfway} ${x} ${y}`;
  });
  return `M${from.x} ${from.y}${parts.join('')}`;
}

export function ArrowLine({ data, sourceX, sourceY, targetX, targetY }: EdgeProps<ArrowEdge>): ReactNode {
  const paint = use(PaintContext);
  if (!data) return null;
  const { arrow, points, middle } = data;
  // Between neighbouring rows there is nothing to steer around, unless there is a label.
  const through = points.length === 1 && arrow.route === undefined ? [] : points;
  const label = arrow.route;
  return (
    <g className="arrow" data-look={paint.arrow(arrow)}>
      <path
        className="arrow-line"
        d={`${curve({ x: sourceX, y: sourceY }, [...through, { x: targetX, y: targetY - head - neck }])}v${neck}`}
      />
      <path className="arrow-head" d={`M${targetX} ${targetY}l-3.5 -${head + 1}h7z`} />
      {label && (
        <text x={middle.x} y={middle.y}>
          {label}
        </text>
      )}
    </g>
  );
}
