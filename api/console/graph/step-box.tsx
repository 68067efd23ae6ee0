import { Handle, type NodeProps, Position } from '@xyflow/react';
import {
  Bot,
  Box,
  Flag,
  GitBranch,
  Hand,
  Layers,
  type LucideIcon,
  Merge,
  Repeat,
  Split,
  SquareTerminal,
  Zap,
} from 'lucide-react';
import { memo, type ReactNode, use } from 'react';
import { ifText, loopText } from '../../../machines/step-text.ts';
import type { PipelineStep } from '../../../machines/template/model.ts';
import { Link } from '../navigation/link.tsx';
import { looks, StatusIcon } from '../ui/status.tsx';
import { FoldButton } from './folding.tsx';
import type { HandlersNode, StepNode } from './layout.ts';
import { PaintContext, type StepLook } from './paint.ts';

const kindIcons = { trigger: Zap, router: Split, join: Merge, forEach: Repeat, terminal: Flag };

function iconOf({ kind, bodyKey, config, steps, each, repeat }: PipelineStep): LucideIcon {
  if (each !== undefined || repeat) return Repeat;
  if (steps) return Layers;
  if (config.ask) return Hand;
  if (config.checkout) return GitBranch;
  if (kind !== 'listen') return kindIcons[kind];
  if (bodyKey === 'human.gate') return Hand;
  if (config.script || config.run) return SquareTerminal;
  return config.prompt ? Bot : Box;
}

/** Describes what a step does, in a few words. */
function noteOf({ kind, bodyKey, steps, config }: PipelineStep): string | undefined {
  const { run, script, ask, checkout, agentId, teamId } = config;
  if (steps) return steps.length === 1 ? '1 step' : `${steps.length} steps`;
  if (kind === 'trigger') return 'Begins the run';
  if (kind === 'terminal') return 'Ends the run';
  if (kind === 'join' && bodyKey === 'pipeline.trigger') return 'Waits for all';
  return (run ?? script ?? ask ?? checkout)?.trim().split('\n', 1)[0]?.slice(0, 60) ?? agentId ?? teamId ?? bodyKey;
}

/** A step is rendered again only when its appearance has changed. */
const Drawn = memo(function Drawn({
  step,
  status,
  note,
  doneShare,
  failedShare,
  mark,
  isSelected,
  href,
}: StepLook & { step: PipelineStep }): ReactNode {
  const Icon = iconOf(step);
  const name = step.config.label || step.id;
  const conditions = [loopText(step), ifText(step)].filter(Boolean).join(', ');
  const content = (
    <>
      {status ? <StatusIcon status={status} /> : <Icon className="status-icon" />}
      <b>{name}</b>
      <small className={failedShare ? 'error' : undefined}>{note ?? (conditions || noteOf(step))}</small>
      {doneShare !== undefined && (
        <span className="step-progress">
          <i data-tone="good" style={{ width: `${100 * doneShare}%` }} />
          {failedShare ? <i data-tone="bad" style={{ width: `${100 * failedShare}%` }} /> : null}
        </span>
      )}
    </>
  );
  const look = {
    className: 'step-box',
    title: conditions ? `${name}: ${conditions}` : name,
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

/** A block is a box around its steps, with the block itself as the title. */
export function BlockBox(props: NodeProps<StepNode>): ReactNode {
  return (
    <div className="block-box" data-folded={props.data.isFolded}>
      <StepBox {...props} />
      <FoldButton id={props.data.step.id} />
    </div>
  );
}

export function HandlersBox({ data: { list } }: NodeProps<HandlersNode>): ReactNode {
  return <div className="handlers-box">{list === 'onFailure' ? 'On failure' : 'Finally'}</div>;
}
