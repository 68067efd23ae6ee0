// A run forgets a round as soon as the next one starts, so the rounds that failed are read from its history.
import { pathOf } from '../../../machines/chart/frame.ts';
import { blocksAround, type PipelineRun } from '../../../machines/run.ts';
import type { HistoryEntry } from '../../engine.ts';
import type { WorkspaceClient } from '../../http/client.ts';

export interface FailedRound {
  blockId: string;
  round: number | undefined;
  /** This says what did not hold of `until`, with the error of the step that failed. */
  reason: string;
  at: string;
}

/** Follows the history of one run. */
export class FailedRounds {
  #cursor: string | undefined;
  /** This is the round that each block was last seen in, by its id and the items and rounds around it. */
  readonly #rounds = new Map<string, number>();

  /** Gives the rounds that have failed since the last call, and since the run was last retried. */
  async readNew(workspace: WorkspaceClient, { id, steps }: PipelineRun): Promise<FailedRound[]> {
    if (!steps.some(({ block }) => block?.type === 'repeat' && block.round > 0)) return [];
    const blocksOf = new Map(
      steps.map((step) => [
        step.id,
        [step, ...blocksAround(steps, step)].filter(({ block }) => block).map(({ id }) => id),
      ]),
    );
    let failed: FailedRound[] = [];
    for (let hasMore = true; hasMore; ) {
      const page = await workspace.history(id, { cursor: this.#cursor, limit: 1000 });
      for (const entry of page.items) {
        this.#cursor = String(entry.seq);
        if (entry.type === 'run.retried') failed = [];
        failed.push(...this.#take(entry, blocksOf.get(String(entry.step)) ?? []));
      }
      hasMore = page.nextCursor !== null && page.items.length > 0;
    }
    return failed;
  }

  #take({ type, step, frame, unmet, at }: HistoryEntry, blockIds: string[]): FailedRound[] {
    const path = typeof frame === 'string' ? pathOf(frame) : [];
    for (const id of blockIds) {
      for (const [depth, index] of path.entries()) this.#rounds.set(`${id} ${path.slice(0, depth)}`, index);
    }
    if (type !== 'round.judged' || typeof unmet !== 'string') return [];
    return [{ blockId: String(step), round: this.#rounds.get(`${step} ${path}`), reason: unmet, at }];
  }
}
