import { createContext } from 'react';
import type { Arrow } from '../../../machines/arrows.ts';
import type { Status } from '../ui/status.tsx';

export interface StepLook {
  /** In a run. Without it, the step shows its kind. */
  status?: Status;
  /** The line below its name. Default: its body. */
  note?: string;
  /** Its part in a finding of `check`. */
  mark?: 'on-path' | 'off-path' | 'culprit';
  isSelected?: boolean;
  href?: string;
}

export type ArrowLook = 'open' | 'taken' | 'dropped' | 'on-path';

/** How a graph's parts look. It changes often, while their places do not, so it reaches them past React Flow. */
export interface Paint {
  step(id: string): StepLook;
  arrow(arrow: Arrow): ArrowLook;
}

export const plain: Paint = { step: () => ({}), arrow: () => 'open' };

export const PaintContext = createContext(plain);
