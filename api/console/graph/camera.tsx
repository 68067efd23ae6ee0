import { getViewportForBounds, Panel, useReactFlow, type Viewport } from '@xyflow/react';
import { Crosshair, Maximize, Minus, Plus } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { IconButton } from '../ui/button.tsx';
import { type Layout, titleBoxOf } from './layout.ts';

interface Props {
  layout: Layout;
  focus: string | undefined;
  /** The user has moved the view, which then stays where they put it. */
  isSteered: boolean;
  setSteered(isSteered: boolean): void;
}

interface Size {
  width: number;
  height: number;
}

/** Below this zoom level, the names of steps are too small to read. */
const legibleZoom = 0.6;
const closeZoom = 0.85;
const margin = 20;

function whole({ bounds }: Layout, { width, height }: Size): Viewport {
  return getViewportForBounds(bounds, width, height, 0.05, 1, `${margin}px`);
}

/** Fits the whole graph if it stays readable at that size, and otherwise the part around one step. */
function framing(layout: Layout, focus: string | undefined, size: Size): Viewport {
  const all = whole(layout, size);
  if (all.zoom >= legibleZoom) return all;
  const { x, y, width, height } = titleBoxOf(layout, focus);
  const offset = (centre: number, room: number, length: number): number => {
    const spare = room - length * closeZoom;
    return spare > 0 ? spare / 2 : Math.min(margin, Math.max(spare - margin, room / 2 - centre * closeZoom));
  };
  return {
    x: offset(x + width / 2, size.width, layout.bounds.width),
    y: offset(y + height / 2, size.height, layout.bounds.height),
    zoom: closeZoom,
  };
}

function shows({ x, y, zoom }: Viewport, layout: Layout, focus: string | undefined, size: Size): boolean {
  const step = titleBoxOf(layout, focus);
  const [left, top] = [x + step.x * zoom, y + step.y * zoom];
  const fits = (from: number, length: number, room: number): boolean => from >= 0 && from + length * zoom <= room;
  return fits(left, step.width, size.width) && fits(top, step.height, size.height);
}

/** Keeps the relevant step in view, and shows the zoom buttons. */
export function Camera({ layout, focus, isSteered, setSteered }: Props): ReactNode {
  const { getViewport, setViewport, zoomIn, zoomOut, viewportInitialized } = useReactFlow();
  const panel = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Size>();

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setSize(entry?.contentRect));
    observer.observe(panel.current?.parentElement as HTMLElement);
    return () => observer.disconnect();
  }, []);

  const follows = size !== undefined && viewportInitialized && !isSteered;
  const frame = useEffectEvent(() => size && void setViewport(framing(layout, focus, size)));
  const seesFocus = useEffectEvent(() => size && shows(getViewport(), layout, focus, size));
  // biome-ignore lint/correctness/useExhaustiveDependencies: these are the occasions for framing
  useEffect(() => void (follows && frame()), [follows, layout, size]);
  // A step that is already in view stays under the pointer that chose it.
  // biome-ignore lint/correctness/useExhaustiveDependencies: so is this
  useEffect(() => void (follows && !seesFocus() && frame()), [follows, focus]);

  const steer = (move: () => unknown) => (): void => {
    setSteered(true);
    move();
  };
  return (
    <Panel ref={panel} position="top-right" className="card camera">
      <IconButton icon={Plus} label="Zoom in" onClick={steer(zoomIn)} />
      <IconButton icon={Minus} label="Zoom out" onClick={steer(zoomOut)} />
      <IconButton
        icon={Maximize}
        label="Show the whole graph"
        onClick={steer(() => size && setViewport(whole(layout, size)))}
      />
      {isSteered && <IconButton icon={Crosshair} label="Reset the view" onClick={() => setSteered(false)} />}
    </Panel>
  );
}
