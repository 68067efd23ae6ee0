import type { NodeProps } from '@xyflow/react';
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

/** Only a step whose look has changed is drawn again. */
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
  const hasBody = step.kind !== 'trigger' && step.kind !== 'terminal' && step.kind !== 'join';
  const content = (
    <>
      {status ? <StatusIcon status={status} /> : <Icon className="status-icon" />}
      <b>{name}</b>
      <small>{note ?? (hasBody ? step.bodyKey : step.kind)}</small>
    </>
  );
  const look = {
    className: 'step-box',
    title: name,
    'data-status': status,
    'data-mark': mark,
    'data-tone': looks[status ?? 'pending'].tone,
  };
  if (!href) return <div {...look}>{content}</div>;
  return (
    <Link {...look} href={href} replace draggable={false} aria-current={isSelected}>
      {content}
    </Link>
  );
});

export function StepBox({ data: { step } }: NodeProps<StepNode>): ReactNode {
  return <Drawn step={step} {...use(PaintContext).step(step.id)} />;
}
