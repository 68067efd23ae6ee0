import { WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';

export function ConnectionBanner({ isConnected }: { isConnected: boolean }): ReactNode {
  return (
    <div role="status" className="connection">
      {!isConnected && (
        <p data-tone="wait">
          <WifiOff />
          Connection lost. Reconnecting…
        </p>
      )}
    </div>
  );
}
