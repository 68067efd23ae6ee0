import { type AnyMachineSnapshot, type InspectionEvent, type Observer, toObserver } from 'xstate';
import type { RunSnapshot } from '../../machines/chart/chart.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import { hasEnded } from '../../machines/run.ts';
import { inspectableActor, withContext } from '../../machines/xstate-adapter.ts';
import type { Run } from '../core/run.ts';
import type { Inspect } from '../inspect.ts';

/** This node never hears that a run has ended on another, so it remembers a bounded number. A forgotten run is announced again. */
const maxRemembered = 10_000;

/** Shows committed runs to an XState inspection observer, each as an actor whose session id is the run's id. */
export class Inspection {
  readonly #observer: Observer<InspectionEvent>;
  readonly #warn: (error: unknown) => void;
  readonly #announced = new Set<string>();

  constructor(inspect: Inspect, warn: (error: unknown) => void) {
    this.#observer = toObserver(inspect);
    this.#warn = warn;
  }

  /** A turn keeps only its last snapshot, so its entries are played again to get the snapshots in between. */
  committed(before: Run, entries: readonly JournalEntry[], after: Run): void {
    if (entries.length === 0) return;
    const { id, rootId, parentId, template } = before.identity;
    const about = (snapshot: RunSnapshot): Pick<InspectionEvent, 'rootId' | 'actorRef'> => {
      const actorRef = inspectableActor({
        id: template.definition.id,
        sessionId: id,
        parentSessionId: parentId,
        config: template.compiled.config,
        getSnapshot: () => shownSnapshot(snapshot),
      });
      return { rootId, actorRef };
    };

    if (!this.#announced.delete(id)) this.#emit({ type: '@xstate.actor', ...about(before.snapshot) });
    if (!hasEnded(after.status)) this.#announced.add(id);
    const [oldest = id] = this.#announced;
    if (this.#announced.size > maxRemembered) this.#announced.delete(oldest);

    for (const { event, snapshot } of template.chart.trace(before.snapshot, entries)) {
      this.#emit({ type: '@xstate.event', ...about(snapshot), sourceRef: undefined, event });
      this.#emit({ type: '@xstate.snapshot', ...about(snapshot), event, snapshot: shownSnapshot(snapshot) });
    }
  }

  #emit(event: InspectionEvent): void {
    try {
      Promise.resolve(this.#observer.next?.(event)).catch(this.#warn);
    } catch (error) {
      this.#warn(error);
    }
  }
}

/** Gives the machine's snapshot, with the state as the plain object that bodies see. */
export function shownSnapshot({ machine, context }: RunSnapshot): AnyMachineSnapshot {
  return withContext(machine, { ...context, state: context.state.toJSON() });
}
