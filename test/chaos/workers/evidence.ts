import { openSync, readdirSync, readFileSync } from 'node:fs';
import type { PipelineRun } from '../../../machines/run.ts';
import type { Fault, Receipt, Stall } from '../evidence.ts';

/** One execution of a script, as `step.sh` recorded it. Times are on the shared monotonic clock. */
export interface Execution {
  id: string;
  /** A worker keeps its name for as long as it keeps its home. */
  worker: string;
  pid: number;
  runId: string;
  step: string;
  beganAt: number;
  endedAt?: number;
  /** These are the marks that it found in its folder: the id of an execution under the name of its step. */
  saw: Record<string, string>;
}

export interface Evidence {
  workerTimeoutMs: number;
  /** What to add to the monotonic clock for a date. */
  epoch: number;
  receipts: Receipt[];
  /** A fault's `process` is the name of a worker or a node. */
  faults: Fault[];
  stalls: Stall[];
  executions: Execution[];
  /** Every stored run with its log, read after the last fault. */
  runs: (PipelineRun & { log: string })[];
  /** These are the scripts' processes that were alive long after the last run had ended. */
  leftBehind: { pid: number; command: string }[];
  surprises: string[];
}

/** Creates the file of records, and gives a function that returns the executions so far, in the order that they began. */
export function followRecords(file: string, epoch: number): () => Execution[] {
  const descriptor = openSync(file, 'w+');
  const executions = new Map<string, Execution>();
  let unfinished = '';
  return () => {
    const lines = (unfinished + readFileSync(descriptor, 'utf8')).split('\n');
    unfinished = lines.pop();
    for (const line of lines) {
      const { beganOn, endedOn, ...record } = JSON.parse(line);
      if (beganOn) executions.set(record.id, { ...record, beganAt: 1000 * beganOn - epoch });
      else executions.get(record.id).endedAt = 1000 * endedOn - epoch;
    }
    return [...executions.values()];
  };
}

/** Finds the scripts that write to this file, and their children, by the variables that they have inherited. */
export function findScriptProcesses(recordsFile: string): Evidence['leftBehind'] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, 'utf8').split('\0');
        const variables = read('environ');
        const isOurs = variables.includes(`CHAOS_RECORDS=${recordsFile}`);
        if (!isOurs || !variables.some((each) => each.startsWith('CHAOS_SCRIPT='))) return [];
        return [{ pid: Number(pid), command: read('cmdline').join(' ').slice(0, 100) }];
      } catch {
        // The process has ended, or is another user's.
        return [];
      }
    });
}
