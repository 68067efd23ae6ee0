import { createAtom } from '@xstate/store';
import type { ReactNode } from 'react';
import { useStore } from '../client/use-store.ts';
import { durationText } from './figures.ts';

const clock = createAtom(Date.now());
setInterval(() => clock.set(Date.now()), 1000);

const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });
const units = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** Returns the current time, and renders again every second. */
export function useNow(): number {
  return useStore(clock);
}

/** Shows a time relative to now. The exact time is in its tooltip. */
export function When({ at }: { at: string }): ReactNode {
  const time = Date.parse(at);
  const ahead = time - useNow();
  const [unit, size] = units.find(([, size]) => Math.abs(ahead) >= size) ?? [];
  const close = ahead > 5000 ? `in ${Math.round(ahead / 1000)} sec.` : 'just now';
  return (
    <time dateTime={at} title={absolute.format(time)}>
      {unit && size ? relative.format(Math.round(ahead / size), unit) : close}
    </time>
  );
}

/** Shows a duration. Without `to`, it keeps counting up. */
export function Duration({ from, to }: { from: string; to: string | null }): ReactNode {
  return to === null ? <Elapsed from={from} /> : durationText(Date.parse(to) - Date.parse(from));
}

function Elapsed({ from }: { from: string }): ReactNode {
  const seconds = Math.floor((useNow() - Date.parse(from)) / 1000);
  return seconds < 1 ? '0 s' : durationText(seconds * 1000);
}
