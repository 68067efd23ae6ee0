import { type ReactNode, useState } from 'react';
import type { Json } from '../../../machines/json.ts';
import { Button } from './button.tsx';
import { counted } from './figures.ts';

/** A value may be megabytes, which a browser takes seconds to lay out. */
const shownAtFirst = 3000;

/** Returns text unchanged, and formats anything else as JSON. */
export function Value({ value }: { value: Json }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const text = typeof value === 'string' && value !== '' ? value : JSON.stringify(value, null, 2);
  if (isWhole || text.length <= shownAtFirst) return <pre>{text}</pre>;
  return (
    <>
      <pre>{text.slice(0, shownAtFirst)}…</pre>
      <Button onClick={() => setWhole(true)}>Show all {counted(text.length, 'character')}</Button>
    </>
  );
}

/** Every script writes this key, and it is seldom what the user is looking for. */
const isFolder = ([key]: [string, unknown]): boolean => key.endsWith('_runDir');

/** The keys of an object, each with its value. */
export function Values({ of, none }: { of: object; none: string }): ReactNode {
  const entries = Object.entries(of);
  if (entries.length === 0) return <p className="none">{none}</p>;
  const folders = entries.filter(isFolder);
  return (
    <>
      <Rows entries={entries.filter((entry) => !isFolder(entry))} />
      {folders.length > 0 && (
        <details className="folders">
          <summary>{counted(folders.length, 'folder key')}</summary>
          <Rows entries={folders} />
        </details>
      )}
    </>
  );
}

function Rows({ entries }: { entries: [string, Json][] }): ReactNode {
  return (
    <dl className="values">
      {entries.map(([key, value]) => (
        <div key={key}>
          <dt>{key}</dt>
          <dd>
            <Value value={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
