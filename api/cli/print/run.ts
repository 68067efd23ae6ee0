import type { JsonObject } from '../../../machines/json.ts';
import {
  loopProgressText,
  type PipelineRunStep,
  type RemoteStep,
  type RunStatus,
  type StepInLoop,
  type StepState,
  type StepStatus,
  type WaitingFor,
} from '../../../machines/run.ts';
import { indent, oneLine, type Piece, paint, print } from './terminal.ts';

const looks = {
  pending: ['dim', '·'],
  queued: ['dim', '·'],
  running: ['cyan', '▸'],
  suspended: ['yellow', '…'],
  completed: ['green', '✓'],
  failed: ['red', '✗'],
  skipped: ['dim', '-'],
  cancelled: ['yellow', '✗'],
} as const;

const shown = { lines: 40, characters: 4000 };

export function mark(status: StepStatus | RunStatus): Piece {
  return paint(looks[status][0], looks[status][1]);
}

export function statusWord(status: StepStatus | RunStatus): Piece {
  return paint(looks[status][0], status);
}

/** Formats the time between two moments. The result is empty if either is unknown. */
export function duration(from: string | null, to: string | null): string {
  if (from === null || to === null) return '';
  const ms = Date.parse(to) - Date.parse(from);
  if (ms < 1000) return `${ms} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Formats a moment in the local time zone, as `2026-03-01 14:05:09`. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  const two = (...parts: number[]): string[] => parts.map((part) => String(part).padStart(2, '0'));
  const day = two(time.getFullYear(), time.getMonth() + 1, time.getDate()).join('-');
  return `${day} ${two(time.getHours(), time.getMinutes(), time.getSeconds()).join(':')}`;
}

function describeWait(wait: WaitingFor): string {
  switch (wait.kind) {
    case 'answer':
      return 'waits for an answer';
    case 'event':
      return `waits for the event ${oneLine(wait.event)}`;
    case 'time':
      return `sleeps until ${localTime(wait.time)}`;
    case 'tasks': {
      const noun = wait.childRunIds.length > 0 ? 'child run' : 'task';
      return `waits for ${wait.ids.length === 1 ? `a ${noun}` : `${wait.ids.length} ${noun}s`}`;
    }
  }
}

/** Names a step by its address and, inside a loop, by its item or round. */
export function instanceName({ address, label }: StepInLoop): string {
  return oneLine(label === '' ? address : `${address} (${label})`);
}

/** A row is a step, or a step in one item or round, as it is printed. */
export interface StepRow {
  name: string;
  state: StepState;
  details: string[];
}

/** Returns the rows of a step. Inside a loop there is one for each item or round, and a block has one for itself too. */
export function rowsOf(step: PipelineRunStep): StepRow[] {
  const { instances = [], block, handler } = step;
  const role = handler ? [handler] : [];
  const inLoop = instances.map((state) => ({
    name: instanceName(state),
    state,
    details: [...role, ...stepDetails(state)],
  }));
  if (inLoop.length > 0 && (!block || block.type === 'steps')) return inLoop;
  const details = [...role, loopProgressText(step), ...(inLoop.length > 0 ? [] : stepDetails(step))].filter(Boolean);
  return [{ name: oneLine(step.id), state: step, details }, ...inLoop];
}

/** Returns the detail that is printed beside a step's status. */
function stepDetails(step: StepState): string[] {
  return [
    step.waitingFor && describeWait(step.waitingFor),
    step.remote && oneLine(describeRemote(step.remote)),
    step.route !== null && `chose ${oneLine(step.route)}`,
    step.answeredBy !== null && `answered by ${oneLine(step.answeredBy)}`,
    step.attempts > 1 && `attempt ${step.attempts}`,
    step.status === 'running' && step.progress !== null && clip(JSON.stringify(step.progress), 100),
  ].filter((detail) => typeof detail === 'string');
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** Prints a state bag or an input, a key at a time. Long values are cut, and say so. */
export function printValues(values: JsonObject): void {
  for (const [key, value] of Object.entries(values)) {
    const compact = typeof value === 'string' ? value : JSON.stringify(value);
    const text = typeof value === 'string' || compact.length <= 100 ? compact : JSON.stringify(value, null, 2);
    const head = text.slice(0, shown.characters).split('\n', shown.lines).join('\n');
    print(paint('bold', `${oneLine(key)}:`), head.includes('\n') ? `\n${indent(head, 2)}` : ` ${head}`);
    if (head !== text) print(paint('dim', `  … ${text.length - head.length} more characters; --json gives them all`));
  }
}

function describeRemote({ waitingFor, worker }: RemoteStep): string {
  return waitingFor === undefined ? `on the worker ${worker}` : `waits for a worker. ${waitingFor}`;
}
