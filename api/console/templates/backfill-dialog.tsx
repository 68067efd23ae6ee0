import { type ReactNode, type SubmitEvent, useMemo, useState } from 'react';
import { parseCron } from '../../../machines/template/cron.ts';
import type { BackfilledInstant, StoredTrigger } from '../../../machines/trigger.ts';
import { sendOnce } from '../client/send-once.ts';
import { useAction } from '../client/use-action.ts';
import { path } from '../navigation/address.ts';
import { RunLink } from '../runs/run-link.tsx';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { counted } from '../ui/figures.ts';
import { Notice } from '../ui/notice.tsx';
import { timeInZone } from './next-run.tsx';

/** The server refuses a range with more planned times than this. */
const maxInstants = 1000;

const outcomes: Record<BackfilledInstant['outcome'], string> = {
  started: 'started',
  exists: 'already had a run',
  skipped: 'skipped',
  refused: 'refused',
};

interface Props {
  templateId: string;
  /** A backfill covers all of the template's schedules that are on. */
  schedules: StoredTrigger[];
  onClose(): void;
}

/** Writes a time as a `datetime-local` control takes it, in the browser's time zone. */
function localText(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** Counts the planned times in a range, and stops one past the limit. */
function countPlanned(schedules: StoredTrigger[], from: number, to: number): number {
  let count = 0;
  for (const { schedule = '', timezone = 'UTC' } of schedules) {
    const after = parseCron(schedule, timezone);
    for (let time = after(from - 1000); time !== undefined && time <= to && count <= maxInstants; time = after(time))
      count++;
  }
  return count;
}

export function BackfillDialog({ templateId, schedules: current, onClose }: Props): ReactNode {
  const { isBusy, error, clearError, perform } = useAction();
  const [schedules] = useState(current);
  const [range, setRange] = useState(() => ({ From: '', To: localText(Date.now()) }));
  const [instants, setInstants] = useState<BackfilledInstant[]>();
  const [from, to] = [Date.parse(range.From), Date.parse(range.To)];
  const count = useMemo(() => (from <= to ? countPlanned(schedules, from, to) : undefined), [schedules, from, to]);

  const start = (event: SubmitEvent): void => {
    event.preventDefault();
    void perform(async () => {
      const body = { from: new Date(from), to: new Date(to) };
      setInstants((await sendOnce<{ items: BackfilledInstant[] }>(path`templates/${templateId}/backfill`, body)).items);
    });
  };

  if (instants) {
    return (
      <Dialog title="Backfill" onClose={onClose}>
        <Outcomes instants={instants} schedules={schedules} />
        <div className="actions end">
          <Button onClick={onClose}>Close</Button>
        </div>
      </Dialog>
    );
  }
  return (
    <Dialog title="Backfill" onClose={onClose}>
      <form className="stack" onSubmit={start}>
        <p className="muted">
          This starts a run for each time that {schedules.map(({ schedule }) => `"${schedule}"`).join(' or ')} planned
          in the range, unless that time has one. Give the range in your own time zone,{' '}
          {Intl.DateTimeFormat().resolvedOptions().timeZone}.
        </p>
        {(['From', 'To'] as const).map((end) => (
          <label key={end} className="field">
            <span>{end}</span>
            <input
              type="datetime-local"
              required
              min="2000-01-01T00:00"
              max={localText(Date.now())}
              value={range[end]}
              onChange={({ target }) => {
                clearError();
                setRange({ ...range, [end]: target.value });
              }}
            />
          </label>
        ))}
        <p role="status">{from > to ? 'The range ends before it begins.' : countText(count)}</p>
        {error && <Notice tone="bad">{error}</Notice>}
        <div className="actions end">
          <Button onClick={onClose}>Go back</Button>
          <Button type="submit" tone="primary" disabled={isBusy || !count || count > maxInstants}>
            Start the runs
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

function countText(count: number | undefined): string {
  if (count === undefined) return 'Choose a range.';
  if (count > maxInstants)
    return `The range has more than ${counted(maxInstants, 'planned time')}. Backfill it in parts.`;
  return `The range has ${counted(count, 'planned time')}.`;
}

function Outcomes({ instants, schedules }: { instants: BackfilledInstant[]; schedules: StoredTrigger[] }): ReactNode {
  const counts = [...Map.groupBy(instants, ({ outcome }) => outcome)].map(
    ([outcome, some]) => `${some.length} ${outcomes[outcome]}`,
  );
  return (
    <>
      <Notice tone={instants.some(({ outcome }) => outcome === 'refused') ? 'bad' : 'good'}>
        Of {counted(instants.length, 'planned time')}: {counts.join(', ')}.
      </Notice>
      <ul className="backfilled">
        {instants.map(({ plannedAt, triggerId, outcome, runId, reason }) => (
          <li key={`${triggerId} ${plannedAt}`}>
            {timeInZone(plannedAt, schedules.find(({ id }) => id === triggerId)?.timezone)}{' '}
            <span className="muted">{outcomes[outcome]}</span> {runId && <RunLink id={runId} />}
            {reason && <p className="muted">{reason}</p>}
          </li>
        ))}
      </ul>
    </>
  );
}
