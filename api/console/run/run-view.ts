import type { PipelineRun } from '../../../machines/run.ts';
import type { PipelineDefinition } from '../../../machines/template/model.ts';
import type { HistoryEntry } from './history.ts';

/** All that the parts of a run's page show. */
export interface RunView {
  template: PipelineDefinition;
  /** The run as it is now. Actions and gates go by this. */
  live: PipelineRun;
  /** The run at the slider's place. */
  shown: PipelineRun;
  history: readonly HistoryEntry[];
  /** The entry at the slider's place, unless that is the present. */
  moment: HistoryEntry | undefined;
  /** Moves the slider to an entry's `seq`, or to the present. */
  goTo(seq: number | undefined): void;
  selectedStepId: string | undefined;
}
