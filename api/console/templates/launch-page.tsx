import { lazy, type ReactNode, Suspense } from 'react';
import { get } from '../client/request.ts';
import { once, useSource } from '../client/use-live.ts';
import { path, useParam } from '../navigation/address.ts';
import { Loaded, Loading } from '../ui/loaded.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import type { Earlier } from './launcher.tsx';
import { trailTo, useTemplate } from './template.ts';

const Launcher = lazy(async () => ({ default: (await import('./launcher.tsx')).Launcher }));

/** With `?like=<run id>`, the form is filled in with that run's input. */
export function LaunchPage({ id }: { id: string }): ReactNode {
  const like = useParam('like');
  const earlier = useSource<Earlier>(
    like ?? '',
    async (signal, give) => give(like ? await get(path`runs/${like}`, signal) : { id: '', input: {}, dryRun: false }),
    once,
  );
  return (
    <Loaded live={useTemplate(id)}>
      {(template) => (
        <div className="page narrow">
          <PageHeader title="Start a run" trail={trailTo(template)}>
            {template.description}
          </PageHeader>
          <Suspense fallback={<Loading />}>
            <Loaded live={earlier}>{(earlier) => <Launcher template={template} earlier={earlier} />}</Loaded>
          </Suspense>
        </div>
      )}
    </Loaded>
  );
}
