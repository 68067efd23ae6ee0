import '@xyflow/react/base.css';
import './graph.css';
import { Background, ReactFlow } from '@xyflow/react';
import { type FocusEvent, type ReactNode, useMemo, useState } from 'react';
import { ArrowLine } from './arrow-line.tsx';
import { Camera } from './camera.tsx';
import { useFolded } from './folding.tsx';
import { type Drawing, layOut } from './layout.ts';
import { type Paint, PaintContext, plain } from './paint.ts';
import { BlockBox, HandlersBox, StepBox } from './step-box.tsx';

interface Props {
  template: Drawing;
  paint?: Paint;
  /** The step to keep in view, where the whole graph is too large for that. */
  focus?: string;
}

const nodeTypes = { step: StepBox, block: BlockBox, handlers: HandlersBox };
const edgeTypes = { arrow: ArrowLine };

/** Up to this many steps, all are rendered even when out of view, so that the Tab key reaches them. */
const maxAlwaysDrawn = 60;

export function Graph({ template, paint = plain, focus }: Props): ReactNode {
  const [folded] = useFolded();
  const layout = useMemo(() => layOut(template, folded), [template, folded]);
  const [isSteered, setSteered] = useState(false);
  const [tabbedTo, setTabbedTo] = useState<string>();
  const followKeyboard = ({ target }: FocusEvent<HTMLElement>): void => {
    if (target.dataset.step === undefined || !target.matches(':focus-visible')) return;
    setTabbedTo(target.dataset.step);
    setSteered(false);
  };
  return (
    <PaintContext value={paint}>
      <div className="graph">
        <ReactFlow
          aria-label="Graph of the steps"
          nodes={layout.nodes}
          edges={layout.edges}
          nodeTypes={nodeTypes}
          edgeTypes={edgeTypes}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          deleteKeyCode={null}
          panActivationKeyCode={null}
          disableKeyboardA11y
          onlyRenderVisibleElements={layout.nodes.length > maxAlwaysDrawn}
          minZoom={0.05}
          maxZoom={1.5}
          panOnScroll
          zoomOnDoubleClick={false}
          onFocus={followKeyboard}
          onBlur={() => setTabbedTo(undefined)}
          onMove={(event) => event && setSteered(true)}
        >
          <Background gap={20} />
          <Camera layout={layout} focus={tabbedTo ?? focus} isSteered={isSteered} setSteered={setSteered} />
        </ReactFlow>
      </div>
    </PaintContext>
  );
}
