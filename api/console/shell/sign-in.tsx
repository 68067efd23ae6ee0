import type { ReactNode, SubmitEvent } from 'react';
import { beginSingleSignOn, session, signInOptions } from '../client/session.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import logo from './logo.svg';

const { singleSignOnUrl, byHost } = signInOptions;

function TokenHint(): ReactNode {
  if (singleSignOnUrl) return 'Or paste a token.';
  if (byHost) return 'Sign in to the service that this console is part of and reload this page, or paste a token.';
  return (
    <>
      Open the address that <code>runchart serve</code> printed, or paste a token. The admin token is{' '}
      <code>RUNCHART_TOKEN</code>, or else in <code>.runchart/admin-token</code>.
    </>
  );
}

export function SignIn({ refusal }: { refusal: string | null }): ReactNode {
  const submit = (event: SubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    session.trigger.signedIn({ token: String(new FormData(event.currentTarget).get('token')).trim() });
  };
  return (
    <main className="sign-in">
      <form className="card stack" onSubmit={submit}>
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Runchart</h1>
        {refusal && <Notice tone="bad">{refusal}</Notice>}
        {singleSignOnUrl && (
          <Button tone="primary" onClick={beginSingleSignOn}>
            Continue with single sign-on
          </Button>
        )}
        <p className="muted">
          <TokenHint />
        </p>
        <label className="field">
          <span>Token</span>
          <input name="token" type="password" autoComplete="current-password" required />
        </label>
        <Button type="submit" tone={singleSignOnUrl ? undefined : 'primary'}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
