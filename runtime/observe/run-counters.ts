import type { Run } from '../core/run.ts';

const boundsInSeconds = [0.1, 1, 10, 60, 600, 3600, 86_400, Number.POSITIVE_INFINITY];

/** Counts the runs that end on this node. */
export class RunCounters {
  readonly ended = new Map([
    ['completed', 0],
    ['failed', 0],
    ['cancelled', 0],
  ]);
  /** Each bucket counts the runs that took at most its `seconds`. */
  readonly durations = boundsInSeconds.map((seconds) => ({ seconds, count: 0 }));
  totalSeconds = 0;

  count({ status, identity, snapshot }: Run): void {
    const seconds = Math.max(0, snapshot.context.now - identity.createdAt) / 1000;
    this.ended.set(status, (this.ended.get(status) ?? 0) + 1);
    this.totalSeconds += seconds;
    for (const bucket of this.durations) if (seconds <= bucket.seconds) bucket.count++;
  }
}
