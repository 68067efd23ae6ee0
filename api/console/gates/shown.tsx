import './shown.css';
import { lazy, type ReactNode, Suspense } from 'react';
import { type ChangedFile, describeCut, describeDiff, kindOfLine, type Shown } from '../../../machines/shown.ts';
import { FaultBoundary } from '../shell/fault-boundary.tsx';
import { Loading } from '../ui/loaded.tsx';

const Markdown = lazy(async () => ({ default: (await import('./markdown.tsx')).Markdown }));

/** The marks that reorder text could make a line of code read differently from how it runs, so they are spelt out. */
function withVisibleMarks(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/** Shows one item of a gate's `show`. */
export function ShownItem({ item }: { item: Shown }): ReactNode {
  if (item.type === 'artifact') return <p>{withVisibleMarks(item.path)}</p>;
  if (item.type === 'diff') {
    return (
      <section className="diff" aria-label="Changes">
        <p className={item.unlisted > 0 ? 'shown-cut' : 'muted'}>{describeDiff(item)}</p>
        {item.files.map((file) => (
          <FileDiff key={`${file.change} ${file.path}`} file={file} />
        ))}
      </section>
    );
  }
  return (
    <div className="markdown">
      <FaultBoundary>
        <Suspense fallback={<Loading />}>
          <Markdown text={item.text} />
        </Suspense>
      </FaultBoundary>
      {item.isCut && <p className="shown-cut">The rest of this text is not shown.</p>}
    </div>
  );
}

function FileDiff({ file }: { file: ChangedFile }): ReactNode {
  const lines = file.patch === '' ? [] : [...withVisibleMarks(file.patch).split('\n').entries()];
  return (
    <details open>
      <summary>
        <span className="mono">{withVisibleMarks(file.path)}</span> <span className="muted">{file.change}</span>
      </summary>
      {lines.map(([number, line]) => (
        <div key={number} className="diff-line" data-kind={kindOfLine(line)}>
          {line}
        </div>
      ))}
      {file.isCut && <p className="shown-cut">{describeCut(file)}</p>}
    </details>
  );
}
