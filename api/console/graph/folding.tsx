import { ChevronDown, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { useEntryState } from '../navigation/entry.ts';
import { IconButton } from '../ui/button.tsx';

const noneFolded: readonly string[] = [];

/** Gives the ids of the blocks that the user has folded. The graph and the timeline share them. */
export function useFolded(): [readonly string[], (ids: readonly string[]) => void] {
  return useEntryState('folded blocks', noneFolded);
}

export function FoldButton({ id }: { id: string }): ReactNode {
  const [folded, setFolded] = useFolded();
  const isFolded = folded.includes(id);
  return (
    <IconButton
      className="button quiet fold nopan"
      icon={isFolded ? ChevronRight : ChevronDown}
      label={`${isFolded ? 'Unfold' : 'Fold'} ${id}`}
      aria-expanded={!isFolded}
      onClick={() => setFolded(isFolded ? folded.filter((each) => each !== id) : [...folded, id])}
    />
  );
}
