import type { RunStatus, WaitKind } from '../../machines/run.ts';
import type { RunFilter } from '../engine.ts';
import { parseInputs } from './inputs.ts';

/** The flags by which `runs`, `retry` and `cancel` select runs. */
export interface FilterOptions {
  template?: string;
  status?: RunStatus;
  waitingFor?: WaitKind;
  input?: string[];
  since?: string;
  until?: string;
  startedBy?: string;
}

export function filterOf({ template, status, waitingFor, input, since, until, startedBy }: FilterOptions): RunFilter {
  return { templateId: template, status, waitingFor, input: input && parseInputs(input), since, until, startedBy };
}

export function filterFlags(options: FilterOptions): Record<string, string | string[] | undefined> {
  const { template, status, waitingFor, input, since, until, startedBy } = options;
  return { template, status, 'waiting-for': waitingFor, input, since, until, 'started-by': startedBy };
}
