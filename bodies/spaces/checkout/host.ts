import type { RunKey } from '../../../machines/commit.ts';
import type { RunStatus } from '../../../machines/run.ts';
import type { PluginHost } from '../../../runtime/contract/plugin.ts';

/** A failed or cancelled run's folders are kept this long, so that it can be retried. */
export const keptForRetryMs = 7 * 24 * 3_600_000;

export interface RunEnd {
  status: RunStatus;
  /** This is null while the run is unfinished. */
  finishedAt: number | null;
}

/** Checkouts need this of the node or worker that holds them. */
export interface CheckoutHost extends Pick<PluginHost, 'home' | 'logger' | 'secret' | 'now'> {
  /** Returns undefined if there is no such run. */
  endOfRun(run: RunKey): Promise<RunEnd | undefined>;
}

export function needsItsFolders({ status, finishedAt }: RunEnd, now: number): boolean {
  return finishedAt === null || (status !== 'completed' && now - finishedAt < keptForRetryMs);
}
