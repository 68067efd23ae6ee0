/** A piece of a step's log. It need not end where a line does. */
export interface LogEntry {
  seq: number;
  at: string;
  stepId: string;
  /** Inside a loop, this names the step in its item or round, such as `test[2]`. */
  address?: string;
  attempt: number;
  /** This is the `seq` of the history entry that led to this execution of the step. It changes when a step restarts. */
  call?: number;
  stream: 'log' | 'stdout' | 'stderr';
  text: string;
}
