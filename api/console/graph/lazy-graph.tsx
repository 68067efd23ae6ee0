import { type ComponentProps, lazy, type ReactNode, Suspense } from 'react';
import { FaultBoundary } from '../shell/fault-boundary.tsx';
import { Loading } from '../ui/loaded.tsx';

const Graph = lazy(async () => ({ default: (await import('./graph.tsx')).Graph }));

/** React Flow and dagre load with the first graph, and the rest of its page does not wait for them. */
export function LazyGraph(props: ComponentProps<typeof Graph>): ReactNode {
  return (
    <FaultBoundary>
      <Suspense fallback={<Loading />}>
        <Graph {...props} />
      </Suspense>
    </FaultBoundary>
  );
}
