import { useEntryState } from '../navigation/entry.ts';
import { changes } from './pacing.ts';
import type { Page } from './request.ts';
import { type Live, useLiveList } from './use-live.ts';

const pageSize = 50;

/** Keeps the start of a long list current. `showMore` is defined while there are more items. */
export function useGrowingList<Item>(path: string, everyMs: number): Live<Page<Item>> & { showMore?: () => void } {
  const [maxItems, setMaxItems] = useEntryState(`length of ${path}`, pageSize);
  const list = useLiveList<Item>(path, everyMs, maxItems);
  const showMore = (): void => {
    setMaxItems(maxItems + pageSize);
    changes.set((count) => count + 1);
  };
  return { ...list, showMore: list.value?.nextCursor ? showMore : undefined };
}
