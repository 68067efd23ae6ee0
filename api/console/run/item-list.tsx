import { type ReactNode, useState } from 'react';
import type { PipelineRunStep } from '../../../machines/run.ts';
import { Link } from '../navigation/link.tsx';
import { counted } from '../ui/figures.ts';
import { Loaded } from '../ui/loaded.tsx';
import { ShowMore } from '../ui/show-more.tsx';
import { looks, StatusIcon } from '../ui/status.tsx';
import { Duration } from '../ui/time.tsx';
import { type ItemList, itemHref, nounOf } from './loops.ts';
import type { RunView } from './run-view.ts';
import { summarizeError } from './summarize-error.ts';
import { useRunList } from './use-run-list.ts';

const statuses = ['failed', 'running', 'completed', 'cancelled'] as const;

/** Lists the items or rounds of a loop as they are now. Failed items come first, since they are what the user looks for. */
export function Items({ view, loop, address }: { view: RunView; loop: PipelineRunStep; address?: string }): ReactNode {
  const [search, setSearch] = useState('');
  const [status, setStatus] = useState('');
  const noun = nounOf(loop);
  const filter = { search: search.trim() || undefined, status: status || undefined, failedFirst: noun === 'item' };
  const list = useRunList<ItemList>(view, 'items', { stepId: loop.id, address }, filter);
  const [first] = view.history;
  const isFork = first?.type === 'run.created' && first.fork !== undefined;
  return (
    <>
      <div className="toolbar item-bar">
        <input
          type="search"
          aria-label={`Find ${noun}s`}
          placeholder="Find"
          maxLength={200}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <select aria-label={`Status of the ${noun}s`} value={status} onChange={({ target }) => setStatus(target.value)}>
          <option value="">Any status</option>
          {statuses.map((each) => (
            <option key={each} value={each}>
              {looks[each].label}
            </option>
          ))}
        </select>
        <span className="muted">{list.value && counted(list.value.total, noun)}</span>
      </div>
      <Loaded live={list}>
        {({ items, nextCursor }) => (
          <>
            <ul className="items">
              {items.map((item) => (
                <li key={item.address}>
                  <Link replace href={itemHref(item)}>
                    <StatusIcon status={item.status} />
                    <b>{item.label}</b>
                    <span className="muted">
                      {item.status === 'running' ? 'Open' : looks[item.status].label} ·{' '}
                      <Duration from={item.startedAt} to={item.finishedAt} />
                    </span>
                    {item.error && (
                      <p className="error">
                        {item.failedStep && item.failedStep.id !== loop.id && `${item.failedStep.id}: `}
                        {summarizeError(item.error)}
                      </p>
                    )}
                    {!item.error && item.unmet && (
                      <p className="muted">The loop's condition did not hold: {summarizeError(item.unmet)}</p>
                    )}
                  </Link>
                </li>
              ))}
            </ul>
            {items.length === 0 && (
              <p className="none">No {search || status ? `${noun} fits` : `${noun} has begun`}.</p>
            )}
            {nextCursor && !list.showMore && <p className="none">Search to find the others.</p>}
            {isFork && <p className="none">The {noun}s that this fork kept are listed in its original.</p>}
          </>
        )}
      </Loaded>
      <ShowMore onClick={list.showMore} />
    </>
  );
}
