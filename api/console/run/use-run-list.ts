import { useState } from 'react';
import type { Page } from '../client/request.ts';
import { type Followed, useReply } from '../client/use-catch-up.ts';
import { path, type Query, withQuery } from '../navigation/address.ts';
import type { RunView } from './run-view.ts';

const pageSize = 100;
/** The API gives no more than this in one page. */
export const maxListed = 1000;

/**
 * Keeps the start of one of a run's lists current, as its history grows. Without a `selection` it reads nothing. A
 * change of `filter` leaves the list on the screen until the new one has come.
 */
export function useRunList<List extends Page<unknown>>(
  { live, history }: Pick<RunView, 'live' | 'history'>,
  list: 'attempts' | 'items' | 'artifacts',
  selection: Query | undefined,
  filter: Query = {},
): Followed<List> & { showMore?: () => void } {
  const [limit, setLimit] = useState(pageSize);
  const base = path`runs/${live.id}/${list}`;
  const reply = useReply<List>(
    selection && withQuery(base, { limit, ...selection, ...filter }),
    history.length,
    withQuery(base, selection ?? {}),
  );
  const canGrow = reply.value?.nextCursor && limit < maxListed;
  return { ...reply, showMore: canGrow ? () => setLimit(Math.min(2 * limit, maxListed)) : undefined };
}
