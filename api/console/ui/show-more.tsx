import type { ReactNode } from 'react';

/** The foot of a list that goes on. */
export function ShowMore({ onClick }: { onClick: (() => void) | undefined }): ReactNode {
  if (!onClick) return null;
  return (
    <button type="button" className="show-more" onClick={onClick}>
      Show more
    </button>
  );
}
