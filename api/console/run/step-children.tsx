import type { ReactNode } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { useLiveList } from '../client/use-live.ts';
import { withQuery } from '../navigation/address.ts';
import { RunTable } from '../runs/run-table.tsx';
import { Loaded } from '../ui/loaded.tsx';

/** Lists the run's children that have these ids. */
export function StepChildren({ runId, ids }: { runId: string; ids: ReadonlySet<string> }): ReactNode {
  const children = useLiveList<PipelineRunSummary>(withQuery('runs', { parentPipelineRunId: runId }), 3000);
  return <Loaded live={children}>{({ items }) => <RunTable runs={items.filter(({ id }) => ids.has(id))} />}</Loaded>;
}
