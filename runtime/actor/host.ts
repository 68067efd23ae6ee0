import type { Database } from '../../db/database.ts';
import type { RunKey } from '../../machines/commit.ts';
import type { Artifacts } from '../artifacts/artifacts.ts';
import type { CommitPlan } from '../core/commit-plan.ts';
import type { Command } from '../core/messages.ts';
import type { Run } from '../core/run.ts';
import type { Lifecycle } from '../lifecycle.ts';
import type { Quarantine } from '../quarantine.ts';
import type { Temporal } from '../remote/temporal.ts';
import type { Settings } from '../settings.ts';
import type { Catalog } from '../templates/catalog.ts';
import type { Committer } from './committer.ts';
import type { Lease } from './lease.ts';
import type { ReadBudget } from './read-budget.ts';
import type { RecentRuns } from './recent-runs.ts';
import type { Slots } from './slots.ts';
import type { StoppingCalls } from './stopping-calls.ts';

/** What actors use. The functions lead to the rest of the node, which `runtime/node/node.ts` connects them to. */
export interface ActorHost {
  readonly settings: Settings;
  readonly lifecycle: Lifecycle;
  readonly database: Database;
  readonly catalog: Catalog;
  readonly artifacts: Artifacts;
  readonly committer: Committer;
  readonly lease: Lease;
  readonly slots: Slots;
  readonly temporal: Temporal | undefined;
  readonly readBudget: ReadBudget;
  readonly recentRuns: RecentRuns;
  readonly quarantine: Quarantine;
  readonly stopping: StoppingCalls;
  /** Whether this node would take on a run that it does not own yet. */
  acceptsRuns(key: RunKey): boolean;
  /** Whether every slot is busy, and the runs that wait in memory take too much of it. */
  isFull(): boolean;
  /** Performs a stored commit's effects. It gives a promise if callers must wait for some of them. */
  performEffects(plan: CommitPlan, before: Run): Promise<void> | undefined;
  /** Has the node that owns a run apply a command. */
  forward(key: RunKey, command: Command): Promise<Run>;
  /** Tells the other nodes that one of their runs may have work. */
  alertPeers(): void;
  /** Has the runs that are not in memory checked for due timers, no later than `time`. */
  wakeBy(time: number): void;
  /** Publishes a body's event. `depth` is the one that a run which the event starts would have. */
  publish(workspace: string, event: { type: string; data?: unknown }, depth: number): Promise<void>;
}
