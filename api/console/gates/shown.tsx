import './shown.css';
import { Paperclip } from 'lucide-react';
import { lazy, type ReactNode, useState } from 'react';
import { type ChangedFile, describeCut, describeDiff, kindOfLine, type Shown } from '../../../machines/shown.ts';
import { path } from '../navigation/address.ts';
import { DownloadButton } from '../ui/download-button.tsx';
import { sizeText } from '../ui/figures.ts';
import { withVisibleMarks } from './visible-marks.ts';

const Markdown = lazy(async () => ({ default: (await import('./markdown.tsx')).Markdown }));

/** Shows one item of a gate's `show`. */
export function ShownItem({ item }: { item: Shown }): ReactNode {
  if (item.type === 'artifact') return <OfferedFile file={item} />;
  if (item.type === 'diff') {
    return (
      <section className="diff" aria-label="Changes">
        <p className={item.unlisted > 0 ? 'shown-cut' : 'muted'}>
          {describeDiff(item)} <LineCounts files={item.files} />
        </p>
        {item.files.map((file) => (
          <FileDiff key={`${file.change} ${file.path}`} file={file} />
        ))}
      </section>
    );
  }
  return <ShownText text={withVisibleMarks(item.text)} isCut={item.isCut} />;
}

/** Markdown leaves some text out, such as a link's definition or a table's extra cells, so the source can be read too. */
function ShownText({ text, isCut }: { text: string; isCut?: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <div className="markdown">
      <Markdown text={text} />
      {isCut && <p className="shown-cut">The rest of this text is not shown.</p>}
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="muted">The text as written</summary>
        {isOpen && <pre>{text}</pre>}
      </details>
    </div>
  );
}

/** A step decides what is in the file, so it is only ever saved, and never shown as a part of this page. */
function OfferedFile({ file }: { file: Extract<Shown, { type: 'artifact' }> }): ReactNode {
  const shownPath = withVisibleMarks(file.path);
  return (
    <div className="offered-file">
      <Paperclip />
      <div>
        <span className="mono">{shownPath}</span>
        <p className="muted" title={`SHA-256 ${file.sha256}`}>
          {sizeText(file.bytes)}, stored by {file.address}
        </p>
      </div>
      <DownloadButton
        label={`Download ${shownPath}`}
        name={file.path.slice(file.path.lastIndexOf('/') + 1)}
        path={path`runs/${file.runId}/artifacts/${file.id}`}
      />
    </div>
  );
}

/** Counts the lines that are added and removed. Where a patch is cut, the counts would be too low, and are left out. */
function LineCounts({ files }: { files: ChangedFile[] }): ReactNode {
  if (files.length === 0 || files.some(({ isCut }) => isCut)) return null;
  const kinds = files.flatMap(({ patch }) => patch.split('\n').map(kindOfLine));
  const count = (wanted: string): number => kinds.filter((kind) => kind === wanted).length;
  return (
    <span className="line-counts">
      <span data-tone="good">+{count('added')}</span> <span data-tone="bad">−{count('removed')}</span>
    </span>
  );
}

function FileDiff({ file }: { file: ChangedFile }): ReactNode {
  const lines = file.patch === '' ? [] : [...withVisibleMarks(file.patch).split('\n').entries()];
  return (
    <details open>
      <summary>
        <span className="mono">{withVisibleMarks(file.path)}</span> <span className="muted">{file.change}</span>{' '}
        <LineCounts files={[file]} />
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
