import { type ReactNode, useEffect, useLayoutEffect, useRef } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { type Caller, CallerContext } from '../client/caller.ts';
import { useLive, useLiveList } from '../client/use-live.ts';
import { WaitingRuns } from '../gates/waiting-runs.ts';
import { decoded, root, setParams, useAddress, useParam } from '../navigation/address.ts';
import { useEarlierPosition } from '../navigation/entry.ts';
import { pageAt } from '../navigation/pages.ts';
import { restorePosition } from '../navigation/restore-position.ts';
import { Loaded, Loading } from '../ui/loaded.tsx';
import { CurrentPage } from './current-page.tsx';
import { FaultBoundary } from './fault-boundary.tsx';
import { GateCount } from './gate-count.ts';
import { TopBar } from './top-bar.tsx';

/** The layout around every page, for a user who has signed in. */
export function Frame(): ReactNode {
  // Another tab may sign in as someone else, so this is read again whenever the tab is shown.
  const caller = useLive<Caller>('me', 60_000);
  const waiting = useLiveList<PipelineRunSummary>('runs?waitingFor=answer', 2000, 100);
  const gateCount = useLive<{ count: number }>('gates/count', 2000).value?.count;
  const isAddressWhole = useOwnWorkspace(caller.value);
  return (
    <Loaded live={caller}>
      {(caller) => (
        <CallerContext value={caller}>
          <WaitingRuns value={waiting}>
            <GateCount value={gateCount}>{isAddressWhole ? <Content /> : <Loading />}</GateCount>
          </WaitingRuns>
        </CallerContext>
      )}
    </Loaded>
  );
}

/**
 * A token that belongs to one workspace needs none in the address, but whoever is given a link does. This adds it, and
 * says whether the address is complete.
 */
function useOwnWorkspace(caller: Caller | undefined): boolean {
  const own = caller?.workspace ?? 'default';
  const isMissing = !useParam('workspace') && own !== 'default';
  useLayoutEffect(() => {
    if (isMissing) setParams({ workspace: own });
  }, [isMissing, own]);
  return !isMissing;
}

function Content(): ReactNode {
  const { pathname } = useAddress();
  const page = pageAt(pathname.slice(root.length - 1));
  const position = useEarlierPosition();

  // As after a real page load, the keyboard and a screen reader start at the new page's top, or where it was left.
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(pathname);
  useEffect(() => {
    if (shownPath.current !== pathname) {
      shownPath.current = pathname;
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    return position && main.current ? restorePosition(main.current, position) : undefined;
  }, [pathname, position]);

  return (
    <>
      <button type="button" className="button skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <TopBar page={page?.name} />
      <main ref={main} tabIndex={-1}>
        <FaultBoundary key={pathname}>
          <CurrentPage name={page?.name} id={decoded(page?.id ?? '')} />
        </FaultBoundary>
      </main>
    </>
  );
}
