import type { ReactNode } from 'react';
import { setParams, useParam } from '../navigation/address.ts';

const ages = new Map([
  ['', 'Any time'],
  ['1h', 'Last hour'],
  ['24h', 'Last 24 hours'],
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
]);

/** Sets `?since=`. The address may hold any age or date that the API takes. */
export function SinceFilter(): ReactNode {
  const current = useParam('since') ?? '';
  return (
    <select
      aria-label="Time"
      value={current}
      onChange={({ target }) => setParams({ since: target.value || undefined })}
    >
      {[...new Set([...ages.keys(), current])].map((age) => (
        <option key={age} value={age}>
          {ages.get(age) ?? `Since ${age}`}
        </option>
      ))}
    </select>
  );
}
