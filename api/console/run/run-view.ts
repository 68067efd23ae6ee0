import type { FailureCount } from '../../../machines/attempt.ts';
import type { PipelineRun } from '../../../machines/run.ts';
import type { PipelineDefinition } from '../../../machines/template/model.ts';
import { hrefWith } from '../navigation/address.ts';
import type { HistoryEntry } from './history.ts';

/** The data that the parts of a run's page share. */
export interface RunView {
  template: PipelineDefinition;
  /** This is the run as it is now. Actions and gates always use it. */
  live: PipelineRun;
  /** This is the run at the slider's position. */
  shown: PipelineRun;
  history: readonly HistoryEntry[];
  /** The entry at the slider's place, unless that is the present. */
  moment: HistoryEntry | undefined;
  /** Moves the slider to an entry's `seq`, or to the present. */
  goTo(seq: number | undefined): void;
  selectedStepId: string | undefined;
  /** This names the selected step in one item or round. */
  selectedAddress: string | undefined;
  /** These count the items and rounds that have failed. The list is empty while the slider is in the past. */
  failures: readonly FailureCount[];
}

/** Gives the address of the run's page with this step selected. */
export function stepHref(stepId: string, address?: string): string {
  return hrefWith({ step: stepId, address: address === stepId ? undefined : address });
}
