import { LoaderCircle, SearchX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Live } from '../client/use-live.ts';
import { hrefOf, root } from '../navigation/address.ts';
import { LinkButton } from './button.tsx';
import { Empty } from './empty.tsx';

export function Loading(): ReactNode {
  return (
    <div className="loading" role="progressbar" aria-label="Loading">
      <LoaderCircle className="spin" />
    </div>
  );
}

/** Shows a value once it has loaded, or the error that kept it from loading. */
export function Loaded<Value>({
  live: { value, refusal },
  children,
}: {
  live: Live<Value>;
  children(value: Value): ReactNode;
}): ReactNode {
  if (!refusal) return value === undefined ? <Loading /> : children(value);
  const isMissing = refusal.code === 'not-found';
  return (
    <Empty
      icon={isMissing ? SearchX : TriangleAlert}
      title={isMissing ? 'Not found' : 'The server refused'}
      action={<LinkButton href={isMissing ? hrefOf('') : root}>Go to the start</LinkButton>}
    >
      {refusal.message}
    </Empty>
  );
}
