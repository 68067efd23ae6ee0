import { type ReactNode, useState } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { getList } from '../client/request.ts';
import { useAction } from '../client/use-action.ts';
import { useGrowingList } from '../client/use-growing-list.ts';
import { type Query, withQuery } from '../navigation/address.ts';
import { Button } from '../ui/button.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { ShowMore } from '../ui/show-more.tsx';
import { BulkButtons, type Refused } from './bulk-buttons.tsx';
import { RunLink } from './run-link.tsx';
import { RunTable } from './run-table.tsx';

const maxSelected = 1000;
const maxRefusalsShown = 10;

/** Lists the runs that fit a filter, and lets the user retry or cancel several. Give it a `key` that changes with the filter. */
export function SelectableRuns({ filter, none }: { filter: Query; none: ReactNode }): ReactNode {
  const listPath = withQuery('runs', filter);
  const list = useGrowingList<PipelineRunSummary>(listPath, 1500);
  const [selection, setSelection] = useState<ReadonlyMap<string, PipelineRunSummary>>(new Map());
  const [refused, setRefused] = useState<Refused[]>([]);
  const { perform } = useAction('The runs were not selected');

  const shown = list.value?.items ?? [];
  const current = new Map(shown.map((run) => [run.id, run]));
  const selected = [...selection.values()].map((run) => current.get(run.id) ?? run);
  const isAllShown = shown.length > 0 && shown.every(({ id }) => selection.has(id));
  const select = (runs: readonly PipelineRunSummary[]): void => setSelection(new Map(runs.map((run) => [run.id, run])));
  const toggle = (run: PipelineRunSummary): void =>
    select(selection.has(run.id) ? selected.filter(({ id }) => id !== run.id) : [...selected, run]);
  const selectAll = async (): Promise<void> => {
    const { items, nextCursor } = await getList<PipelineRunSummary>(listPath, undefined, maxSelected);
    if (nextCursor) throw new Error(`More than ${maxSelected.toLocaleString('en')} fit. Narrow the filters`);
    select(items);
  };
  const forget = (ids: readonly string[]): void =>
    setSelection((before) => new Map([...before].filter(([id]) => !ids.includes(id))));

  return (
    <>
      {shown.length + selected.length > 0 && (
        <div className="toolbar bulk-bar" data-active={selected.length > 0}>
          <label>
            <input
              type="checkbox"
              aria-label="Select all the runs shown"
              checked={isAllShown}
              onChange={() => select(isAllShown ? [] : shown)}
            />
            {selected.length > 0 ? `${selected.length.toLocaleString('en')} selected` : 'Select all'}
          </label>
          {isAllShown && list.showMore && selected.length === shown.length && (
            <Button onClick={() => perform(selectAll)}>Select all that fit</Button>
          )}
          {selected.length > 0 && <BulkButtons runs={selected} onHandled={forget} onRefused={setRefused} />}
        </div>
      )}
      {refused.length > 0 && (
        <div className="refusals">
          <Notice tone="bad" action={<Button onClick={() => setRefused([])}>Dismiss</Button>}>
            {refused.slice(0, maxRefusalsShown).map(({ id, message }) => (
              <p key={id}>
                <RunLink id={id} /> was not changed. {message}
              </p>
            ))}
            {refused.length > maxRefusalsShown && <p>Nor were {refused.length - maxRefusalsShown} more.</p>}
          </Notice>
        </div>
      )}
      <Loaded live={list}>
        {({ items }) => (items.length > 0 ? <RunTable runs={items} selection={{ ids: selection, toggle }} /> : none)}
      </Loaded>
      <ShowMore onClick={list.showMore} />
    </>
  );
}
