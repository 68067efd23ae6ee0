import { Handle, type NodeProps, Position } from '@xyflow/react';
import { Bot, Box, Flag, Hand, type LucideIcon, Merge, Repeat, Split, SquareTerminal, Zap } from 'lucide-react';
import { memo, type ReactNode, use } from 'react';
import type { PipelineStep } from '../../../machines/template/model.ts';
import { Link } from '../navigation/link.tsx';
import { looks, StatusIcon } from '../ui/status.tsx';
import type { StepNode } from './layout.ts';
import { PaintContext, type StepLook } from './paint.ts';

const kindIcons = { trigger: Zap, router: Split, join: Merge, forEach: Repeat, terminal: Flag };

function iconOf({ kind, bodyKey, config }: PipelineStep): LucideIcon {
  if (kind !== 'listen') return kindIcons[kind];
  if (bodyKey === 'human.gate') return Hand;
  if (config.script) return SquareTerminal;
  return config.prompt ? Bot : Box;
}

/** Describes what a step does, in a few words. */
function noteOf({ kind, bodyKey, config: { script, agentId, teamId } }: PipelineStep): string | undefined {
  if (kind === 'trigger') return 'Begins the run';
  if (kind === 'terminal') return 'Ends the run';
  if (kind === 'join' && bodyKey === 'pipeline.trigger') return 'Waits for all';
  return script?.trim().split('\n', 1)[0]?.slice(0, 60) ?? agentId ?? teamId ?? bodyKey;
}

/** A step is rendered again only when its appearance has changed. */
const Drawn = memo(function Drawn({
  step,
  status,
  note,
  mark,
  isSelected,
  href,
}: StepLook & { step: PipelineStep }): ReactNode {
  const Icon = iconOf(step);
  const name = step.config.label || step.id;
  const content = (
    <>
      {status ? <StatusIcon status={status} /> : <Icon className="status-icon" />}
      <b>{name}</b>
      <small>{note ?? noteOf(step)}</small>
    </>
  );
  const look = {
    className: 'step-box',
    title: name,
    'data-step': step.id,
    'data-status': status,
    'data-mark': mark,
    'data-tone': looks[status ?? 'pending'].tone,
  };
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      {href ? (
        <Link {...look} href={href} replace draggable={false} aria-current={isSelected}>
          {content}
        </Link>
      ) : (
        <div {...look}>{content}</div>
      )}
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </>
  );
});

export function StepBox({ data: { step } }: NodeProps<StepNode>): ReactNode {
  return <Drawn step={step} {...use(PaintContext).step(step.id)} />;
}
