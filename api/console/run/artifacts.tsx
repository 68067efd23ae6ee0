import type { ReactNode } from 'react';
import type { Artifact } from '../../../machines/artifact.ts';
import { allStepsOf } from '../../../machines/template/model.ts';
import type { Page } from '../client/request.ts';
import type { Drawing } from '../graph/layout.ts';
import { path } from '../navigation/address.ts';
import { DownloadButton } from '../ui/download-button.tsx';
import { sizeText } from '../ui/figures.ts';
import { Loaded } from '../ui/loaded.tsx';
import { ShowMore } from '../ui/show-more.tsx';
import type { RunView } from './run-view.ts';
import { maxListed, useRunList } from './use-run-list.ts';

export function storesArtifacts(steps: Drawing): boolean {
  return allStepsOf(steps).some(({ config }) => config.artifacts?.length);
}

/** Lists the files that a run or a step has stored. */
export function Artifacts({ view, stepId, address }: { view: RunView; stepId?: string; address?: string }): ReactNode {
  const list = useRunList<Page<Artifact>>(view, 'artifacts', { stepId, address });
  return (
    <Loaded live={list}>
      {({ items, nextCursor }) => (
        <>
          {items.length === 0 && <p className="none">No file has been stored.</p>}
          <ul className="artifacts">
            {items.map((file) => (
              <li key={file.id}>
                <div>
                  <b title={`SHA-256 ${file.sha256}`}>{file.path}</b>
                  <p className="muted">
                    {file.address} · {sizeText(file.bytes)}
                  </p>
                </div>
                <DownloadButton
                  label={`Download ${file.path}`}
                  name={file.path.split('/').at(-1) ?? file.path}
                  path={path`runs/${view.live.id}/artifacts/${file.id}`}
                />
              </li>
            ))}
          </ul>
          <ShowMore onClick={list.showMore} />
          {nextCursor && !list.showMore && (
            <p className="none">
              These are the first {maxListed.toLocaleString('en')}. <code>runchart artifacts</code> gets them all.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}
