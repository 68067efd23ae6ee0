/** One workspace's items. The iterator is kept, because a new one would first step over every deleted item. */
interface Lane<Item> {
  items: Set<Item>;
  iterator: Iterator<Item, undefined>;
}

/** A queue in which workspaces take turns. Within a workspace, items leave in the order in which they came. */
export class FairQueue<Item> {
  /** The workspace whose turn is next comes first. */
  readonly #lanes = new Map<string, Lane<Item>>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  /** Lists the workspaces that have items, in the order of their turns. */
  workspaces(): IterableIterator<string> {
    return this.#lanes.keys();
  }

  has(workspace: string): boolean {
    return this.#lanes.has(workspace);
  }

  /** An item must not be added again while it is in the queue. */
  add(workspace: string, item: Item): void {
    const lane = this.#lanes.get(workspace);
    if (lane) {
      lane.items.add(item);
    } else {
      const items = new Set([item]);
      this.#lanes.set(workspace, { items, iterator: items.values() });
    }
    this.#size++;
  }

  delete(workspace: string, item: Item): boolean {
    const lane = this.#lanes.get(workspace);
    if (!lane?.items.delete(item)) return false;
    if (lane.items.size === 0) this.#lanes.delete(workspace);
    this.#size--;
    return true;
  }

  /** Takes the oldest item of a workspace, by default of the one whose turn it is. That workspace then goes last. */
  take(workspace = this.#lanes.keys().next().value): Item | undefined {
    const lane = workspace === undefined ? undefined : this.#lanes.get(workspace);
    if (workspace === undefined || !lane) return undefined;
    const item = lane.iterator.next().value as Item;
    this.delete(workspace, item);
    if (this.#lanes.size > 1 && this.#lanes.delete(workspace)) this.#lanes.set(workspace, lane);
    return item;
  }
}
