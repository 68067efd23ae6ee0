import './shell.css';
import type { ReactNode } from 'react';
import { session } from '../client/session.ts';
import { useStore } from '../client/use-store.ts';
import { useParam } from '../navigation/address.ts';
import { Confirmation } from './confirmation.tsx';
import { ConnectionBanner } from './connection-banner.tsx';
import { Frame } from './frame.tsx';
import { SignIn } from './sign-in.tsx';
import { Toasts } from './toasts.tsx';

export function App(): ReactNode {
  const { token, isSignedIn, refusal, isConnected } = useStore(session).context;
  const workspace = useParam('workspace');
  if (!isSignedIn) return <SignIn refusal={refusal} />;
  return (
    <>
      <ConnectionBanner isConnected={isConnected} />
      {/* Nothing that was read with one token, or in one workspace, may be shown under another. */}
      <Frame key={`${token} ${workspace}`} />
      <Confirmation />
      <Toasts />
    </>
  );
}
