import { WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { staleCount } from '../client/pacing.ts';
import { useStore } from '../client/use-store.ts';

export function ConnectionBanner({ isConnected }: { isConnected: boolean }): ReactNode {
  const isStale = useStore(staleCount) > 0;
  return (
    <div role="status" className="connection">
      {(!isConnected || isStale) && (
        <p data-tone="wait">
          <WifiOff />
          {isConnected ? 'This page may be out of date. Trying again…' : 'Connection lost. Reconnecting…'}
        </p>
      )}
    </div>
  );
}
