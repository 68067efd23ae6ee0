import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, IconButton } from '../ui/button.tsx';
import { describe, type HistoryEntry } from './history.ts';

interface Props {
  history: readonly HistoryEntry[];
  /** This is undefined at the present. The slider then stays at the end as the history grows. */
  seq: number | undefined;
  goTo(seq: number | undefined): void;
}

export function HistorySlider({ history, seq, goTo }: Props): ReactNode {
  const last = Math.max(1, history.length);
  const place = seq ?? last;
  const entry = history[place - 1];
  const text = entry ? describe(entry).slice(0, 200) : '';
  const move = (to: number): void => goTo(to >= last ? undefined : Math.max(1, to));
  return (
    <div className="slider" data-past={seq !== undefined}>
      <IconButton icon={ChevronLeft} label="Earlier" onClick={() => move(place - 1)} />
      <input
        type="range"
        aria-label="Place in the history"
        aria-valuetext={`${place} of ${last}: ${text}`}
        min={1}
        max={last}
        value={place}
        onChange={({ target }) => move(target.valueAsNumber)}
      />
      <IconButton icon={ChevronRight} label="Later" onClick={() => move(place + 1)} />
      <Button disabled={seq === undefined} onClick={() => goTo(undefined)}>
        Latest
      </Button>
      <p>
        <b>
          {place} of {last}
        </b>
        {text}
      </p>
    </div>
  );
}
