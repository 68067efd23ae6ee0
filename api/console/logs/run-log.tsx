import './log.css';
import { Download } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import type { PipelineRun } from '../../../machines/run.ts';
import { useEntries } from '../client/use-entries.ts';
import { path, withQuery } from '../navigation/address.ts';
import { IconButton } from '../ui/button.tsx';
import { download } from '../ui/download.ts';
import { counted } from '../ui/figures.ts';
import { Loading } from '../ui/loaded.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { type LogEntry, LogLines, textOf } from './log-lines.ts';

/** The number of lines is capped, because a browser cannot lay out an element that is millions of pixels tall. */
const maxRows = 500_000;

/** The log of a run or of one of its steps, live. Give it a `key` that changes with the step. */
export function RunLog({ run, stepId }: { run: PipelineRun; stepId?: string }): ReactNode {
  const entries = useEntries<LogEntry>(withQuery(path`runs/${run.id}/logs`, { stepId }), run);
  const [lines] = useState(() => new LogLines());
  const [typed, setTyped] = useState('');
  const sought = useDeferredValue(typed.toLowerCase());
  const found = useMemo(() => {
    lines.catchUp(entries ?? []);
    return sought ? lines.all.filter((line) => textOf(line).toLowerCase().includes(sought)) : lines.all;
  }, [lines, entries, sought]);

  if (!entries) return <Loading />;
  if (lines.all.length === 0) return <p className="none">Nothing has been logged.</p>;

  const count = Math.min(found.length, maxRows);
  const total = counted(lines.all.length, 'line');
  const digits = String(lines.all.length).length;
  const wasRetried = entries.some(({ attempt }) => attempt > 1);
  const row = (index: number): ReactNode => {
    const line = found[found.length - count + index];
    if (!line) return null;
    const { stepId: from, attempt, stream } = line.from;
    return (
      <div key={line.number} className="log-line" data-stream={stream}>
        <span className="log-margin">
          {String(line.number).padStart(digits)}
          {stepId === undefined ? `  ${from.slice(0, 14).padEnd(14)}` : wasRetried && `  #${attempt}`}
        </span>
        {textOf(line)}
      </div>
    );
  };

  return (
    <>
      <div className="toolbar log-bar">
        <input
          type="search"
          aria-label="Filter the lines"
          placeholder="Filter"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <span className="muted">
          {count === lines.all.length ? total : `${sought ? '' : 'The last '}${count.toLocaleString('en')} of ${total}`}
        </span>
        <IconButton
          icon={Download}
          label="Download the log"
          onClick={() =>
            download(
              `${stepId ?? run.id}.log`,
              entries.map(({ text }) => text),
            )
          }
        />
      </div>
      <VirtualList
        label="Lines of the log"
        className="log"
        count={count}
        rowHeight={20}
        followsEnd
        minWidth={`${lines.width + digits + 6}ch`}
        row={row}
      />
    </>
  );
}
