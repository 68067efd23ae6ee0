import { type ReactNode, useEffect, useRef } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { type Caller, CallerContext } from '../client/caller.ts';
import { useLive, useLiveList } from '../client/use-live.ts';
import { WaitingRuns } from '../gates/waiting-runs.ts';
import { decoded, root, useAddress } from '../navigation/address.ts';
import { pageAt } from '../navigation/pages.ts';
import { Loaded } from '../ui/loaded.tsx';
import { CurrentPage } from './current-page.tsx';
import { FaultBoundary } from './fault-boundary.tsx';
import { TopBar } from './top-bar.tsx';

/** The layout around every page, for a user who has signed in. */
export function Frame(): ReactNode {
  // Another tab may sign in as someone else, so this is read again whenever the tab is shown.
  const caller = useLive<Caller>('me', 60_000);
  const waiting = useLiveList<PipelineRunSummary>('runs?waitingFor=answer', 2000, 100);
  const { pathname } = useAddress();
  const page = pageAt(pathname.slice(root.length - 1));

  // As after a real page load, the keyboard and a screen reader start at the new page's top.
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(pathname);
  useEffect(() => {
    if (shownPath.current === pathname) return;
    shownPath.current = pathname;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);

  return (
    <Loaded live={caller}>
      {(caller) => (
        <CallerContext value={caller}>
          <WaitingRuns value={waiting}>
            <button type="button" className="button skip" onClick={() => main.current?.focus()}>
              Skip to the content
            </button>
            <TopBar page={page?.name} />
            <main ref={main} tabIndex={-1}>
              <FaultBoundary key={pathname}>
                <CurrentPage name={page?.name} id={decoded(page?.id ?? '')} />
              </FaultBoundary>
            </main>
          </WaitingRuns>
        </CallerContext>
      )}
    </Loaded>
  );
}
