// A frame is one execution of a scope: the run itself, a plain block, one item or one round. Each frame is an actor of
// its scope's chart, and the frames of a run form a tree.
import type { AnyMachineSnapshot } from 'xstate';
import type { IndexedStep } from './chart-step.ts';
import type { RunContext, StepRecord } from './context.ts';
import type { TimerName } from './events.ts';

/** A timer is one of a chart's `after` delays, stored as a deadline so that it survives a restart. */
export interface Timer {
  step: string;
  timer: TimerName;
  dueAt: number;
}

export interface FrameSnapshot {
  readonly machine: AnyMachineSnapshot;
  readonly context: RunContext;
  readonly timers: readonly Timer[];
}

/** A snapshot is the whole state of a run at one point of its journal. It is also the snapshot of the run's own frame. */
export interface RunSnapshot extends FrameSnapshot {
  /** These are the frames inside blocks, by key. They are the open ones, and a few that have ended. */
  readonly frames: ReadonlyMap<string, FrameSnapshot>;
}

/** A step in one frame. */
export interface StepInstance {
  frame: string;
  step: IndexedStep;
  record: StepRecord;
}

/** This is the key of the run's own frame. Events for that frame leave their `frame` out. */
export const rootFrame = '';

/**
 * A frame's key is its scope's number and its path, such as `3:0.2`. The path has one index for each block around the
 * frame: the position of the item, the number of the round, or 0. Keys are stored, so their form must not change.
 */
export function frameKey(scope: number, path: readonly number[]): string {
  return scope === 0 ? rootFrame : `${scope}:${path.join('.')}`;
}

export function scopeNumberOf(key: string): number {
  return key === rootFrame ? 0 : Number.parseInt(key, 10);
}

export function pathOf(key: string): number[] {
  return key === rootFrame
    ? []
    : key
        .slice(key.indexOf(':') + 1)
        .split('.')
        .map(Number);
}

export function childKey(parent: string, { block }: IndexedStep, index: number): string {
  return frameKey(block?.scope ?? 0, [...pathOf(parent), index]);
}

export function frameIn(run: RunSnapshot, key: string): FrameSnapshot | undefined {
  return key === rootFrame ? run : run.frames.get(key);
}

/** Says whether a frame has started and has not ended. */
export function isActive({ machine }: FrameSnapshot): boolean {
  return machine.status === 'active' && machine.value !== 'queued';
}

/** Returns the run's own frame, and the active frames inside it. */
export function activeFrames(run: RunSnapshot): [key: string, frame: FrameSnapshot][] {
  const frames: [string, FrameSnapshot][] = [[rootFrame, run]];
  for (const entry of run.frames) if (isActive(entry[1])) frames.push(entry);
  return frames;
}
