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

/** Shows the live log of a run, a step, or a step in one item or round. Give it a `key` that changes with those. */
export function RunLog({ run, stepId, address }: { run: PipelineRun; stepId?: string; address?: string }): ReactNode {
  const all = useEntries<LogEntry>(withQuery(path`runs/${run.id}/logs`, { stepId }), run);
  const entries = useMemo(() => (address ? all?.filter((entry) => entry.address === address) : all), [all, address]);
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
  const isMixed = !address && entries.some((entry) => (entry.address ?? entry.stepId) !== stepId);
  const row = (index: number): ReactNode => {
    const line = found[found.length - count + index];
    if (!line) return null;
    const { attempt, stream } = line.from;
    const from = line.from.address ?? line.from.stepId;
    return (
      <div key={line.number} className="log-line" data-stream={stream}>
        <span className="log-margin">
          {String(line.number).padStart(digits)}
          {isMixed ? `  ${shortened(from).padEnd(14)}` : wasRetried && `  #${attempt}`}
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

/** A long name keeps its end, where an address has the number of its item or round. */
function shortened(name: string): string {
  return name.length > 14 ? `${name.slice(0, 7)}…${name.slice(-6)}` : name;
}
