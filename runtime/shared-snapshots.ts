import type { Run } from './core/run.ts';

export type SharedSnapshot = Pick<Run, 'version' | 'snapshot' | 'replayCost'>;

/** Lets the readers of a large run share one copy of its snapshot. The copy is forgotten once no reader holds it. */
export class SharedSnapshots {
  readonly #byId = new Map<string, Omit<SharedSnapshot, 'snapshot'> & { snapshot: WeakRef<Run['snapshot']> }>();
  readonly #collected = new FinalizationRegistry<string>((id) => {
    if (!this.get(id)) this.#byId.delete(id);
  });

  get(id: string): SharedSnapshot | undefined {
    const shared = this.#byId.get(id);
    const snapshot = shared?.snapshot.deref();
    return shared && snapshot && { ...shared, snapshot };
  }

  add({ identity: { id }, version, snapshot, replayCost }: Run): void {
    this.#byId.set(id, { version, replayCost, snapshot: new WeakRef(snapshot) });
    this.#collected.register(snapshot, id);
  }
}
