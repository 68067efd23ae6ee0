import type { ReactNode } from 'react';
import { When } from '../ui/time.tsx';

/** Writes an instant in a schedule's own time zone, which it names. */
export function timeInZone(at: string | number, timeZone = 'UTC'): string {
  const time = new Date(at);
  const second = time.getUTCSeconds() === 0 ? undefined : '2-digit';
  const day = { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' } as const;
  return time.toLocaleString('en-GB', {
    ...day,
    hour: '2-digit',
    minute: '2-digit',
    second,
    timeZone,
    timeZoneName: 'short',
  });
}

export function NextRun({ at, timezone }: { at: string; timezone: string | undefined }): ReactNode {
  return (
    <span>
      {timeInZone(at, timezone)} (<When at={at} />)
    </span>
  );
}
