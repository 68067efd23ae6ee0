import type { ReactNode } from 'react';

/** The footer of a list that has more items to load. */
export function ShowMore({ onClick }: { onClick: (() => void) | undefined }): ReactNode {
  if (!onClick) return null;
  return (
    <button type="button" className="show-more" onClick={onClick}>
      Show more
    </button>
  );
}
