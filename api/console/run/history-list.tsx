import type { ReactNode } from 'react';
import { VirtualList } from '../ui/virtual-list.tsx';
import { describe, type HistoryEntry } from './history.ts';
import type { RunView } from './run-view.ts';

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

/** Entries of the history. Choosing one moves the slider there. */
export function HistoryList({
  view: { moment, goTo },
  entries,
}: {
  view: RunView;
  entries: readonly HistoryEntry[];
}): ReactNode {
  const row = (index: number): ReactNode => {
    const entry = entries[index];
    if (!entry) return null;
    const text = describe(entry).slice(0, 1000);
    return (
      <button
        key={entry.seq}
        type="button"
        className="history-row"
        title={text}
        aria-current={entry === moment}
        onClick={() => goTo(entry.seq)}
      >
        <span>{entry.seq}</span>
        <time dateTime={entry.at}>{timeOfDay.format(Date.parse(entry.at))}</time>
        <span className={entry.type.endsWith('.failed') ? 'error' : undefined}>{text}</span>
      </button>
    );
  };
  return (
    <VirtualList label="Entries of the history" className="history" count={entries.length} rowHeight={30} row={row} />
  );
}
