import type { PipelineRun } from '../../../machines/run.ts';
import type { PipelineDefinition } from '../../../machines/template/model.ts';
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
}
