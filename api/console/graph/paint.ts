import { createContext } from 'react';
import type { Arrow } from '../../../machines/arrows.ts';
import type { Status } from '../ui/status.tsx';

export interface StepLook {
  /** This is the step's status in a run. Without it, the step shows its kind. */
  status?: Status;
  /** This is the line below the step's name. The default is its body's key. */
  note?: string;
  /** This is the step's role in a finding of `check`. */
  mark?: 'on-path' | 'off-path' | 'culprit';
  /** These shares of a loop's items have completed and have failed. */
  doneShare?: number;
  failedShare?: number;
  isSelected?: boolean;
  href?: string;
}

export type ArrowLook = 'open' | 'taken' | 'dropped' | 'on-path';

/**
 * The appearance of a graph's parts. It changes far more often than their positions, so it is passed to them without
 * going through React Flow.
 */
export interface Paint {
  step(id: string): StepLook;
  arrow(arrow: Arrow): ArrowLook;
}

export const plain: Paint = { step: () => ({}), arrow: () => 'open' };

export const PaintContext = createContext(plain);
