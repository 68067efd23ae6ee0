import './log.css';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import type { StepAttempt } from '../../../machines/attempt.ts';
import type { LogEntry } from '../../../machines/log-entry.ts';
import type { PipelineRun } from '../../../machines/run.ts';
import { useEntries } from '../client/use-catch-up.ts';
import { path, withQuery } from '../navigation/address.ts';
import { DownloadButton } from '../ui/download-button.tsx';
import { counted, shortId } from '../ui/figures.ts';
import { Loaded } from '../ui/loaded.tsx';
import { VirtualList } from '../ui/virtual-list.tsx';
import { LogLines, textOf, writerOf } from './log-lines.ts';

/** The number of lines is capped, because a browser cannot lay out an element that is millions of pixels tall. */
const maxRows = 500_000;
/** Shorter names are padded to the longest, up to this length. A longer name is shown whole, and pushes its line aside. */
const maxNamePadding = 32;

interface Props {
  run: PipelineRun;
  /** This is the length of the run's history. */
  version: number;
  stepId?: string;
  address?: string;
}

/** Shows the live log of a run, a step, or a step in one item or round. Give it a `key` that changes with those. */
export function RunLog({ run, version, stepId, address }: Props): ReactNode {
  const selection = { stepId, address };
  const log = useEntries<LogEntry>(withQuery(path`runs/${run.id}/logs`, selection), run);
  const repeats = useEntries<StepAttempt>(
    withQuery(path`runs/${run.id}/attempts`, { ...selection, repeated: true }),
    version,
  );
  const entries = log.value;
  const lines = useMemo(() => new LogLines(repeats.value ?? []), [repeats.value]);
  const [typed, setTyped] = useState('');
  const sought = useDeferredValue(typed.toLowerCase());
  const { found, matches, writers } = useMemo(() => {
    lines.catchUp(entries ?? []);
    const found = sought
      ? lines.all.filter((line) => !line.number || textOf(line).toLowerCase().includes(sought))
      : lines.all;
    return { found, matches: found.length - (lines.all.length - lines.count), writers: lines.writers };
  }, [lines, entries, sought]);

  if (!entries) return <Loaded live={log}>{() => null}</Loaded>;
  // Without its marks, a log with two attempts would look like one that says everything twice.
  if (!repeats.value) return <Loaded live={repeats}>{() => null}</Loaded>;
  const staleness = (log.isStale || repeats.isStale) && (
    <p className="log-stale" role="status" data-tone="wait">
      This log may be behind. Trying again…
    </p>
  );
  if (lines.count === 0) return staleness || <p className="none">Nothing has been logged.</p>;

  const count = Math.min(found.length, maxRows);
  const total = counted(lines.count, 'line');
  const digits = String(lines.count).length;
  const isMixed = writers.some((writer) => writer !== (address ?? stepId));
  const nameWidth = isMixed ? writers.reduce((width, { length }) => Math.max(width, length), 0) : 0;
  const row = (index: number): ReactNode => {
    const place = found.length - count + index;
    const line = found[place];
    if (!line) return null;
    return (
      <div key={place} className={line.number ? 'log-line' : 'log-line log-mark'} data-stream={line.from.stream}>
        <span className="log-margin">
          {String(line.number ?? '').padStart(digits)}
          {isMixed && `  ${writerOf(line.from).padEnd(Math.min(nameWidth, maxNamePadding))}`}
        </span>
        {textOf(line)}
      </div>
    );
  };
  const part = count < found.length ? `The last ${count.toLocaleString('en')}` : matches.toLocaleString('en');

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
        <span className="muted">{sought || count < found.length ? `${part} of ${total}` : total}</span>
        <DownloadButton
          label="Download the log"
          name={`${run.templateId}-${shortId(run.id)}${stepId ? `-${address ?? stepId}` : ''}.log`}
          path={withQuery(path`runs/${run.id}/logs/text`, selection)}
        />
      </div>
      {staleness}
      <VirtualList
        label="Lines of the log"
        className="log"
        count={count}
        rowHeight={20}
        followsEnd
        minWidth={`${lines.width + digits + nameWidth + 8}ch`}
        row={row}
      />
    </>
  );
}
