import type { ReactNode } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { useGrowingList } from '../client/use-growing-list.ts';
import { type Query, withQuery } from '../navigation/address.ts';
import { Loaded } from '../ui/loaded.tsx';
import { ShowMore } from '../ui/show-more.tsx';
import { RunTable } from './run-table.tsx';

/** The runs that fit a filter of `GET /v1/runs`, kept current. */
export function RunList({ filter, none }: { filter: Query; none: ReactNode }): ReactNode {
  const runs = useGrowingList<PipelineRunSummary>(withQuery('runs', filter), 1500);
  return (
    <>
      <Loaded live={runs}>{({ items }) => (items.length > 0 ? <RunTable runs={items} /> : none)}</Loaded>
      <ShowMore onClick={runs.showMore} />
    </>
  );
}
