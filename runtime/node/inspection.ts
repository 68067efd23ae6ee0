import { type AnyMachineSnapshot, type InspectionEvent, type Observer, toObserver } from 'xstate';
import type { JournalEntry } from '../../machines/chart/events.ts';
import type { FrameSnapshot } from '../../machines/chart/frame.ts';
import { rootFrame } from '../../machines/chart/frame.ts';
import type { ScopeTree } from '../../machines/chart/scope-tree.ts';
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
    const about = (snapshot: FrameSnapshot, frame = rootFrame): Pick<InspectionEvent, 'rootId' | 'actorRef'> => {
      const { scopes } = template.chart;
      const runActor = { id: template.definition.id, sessionId: id, parentSessionId: parentId };
      const actorRef = inspectableActor({
        ...(childActorOf(scopes, id, frame) ?? runActor),
        config: scopes.of(frame).config,
        getSnapshot: () => shownSnapshot(snapshot),
      });
      return { rootId, actorRef };
    };

    if (!this.#announced.delete(id)) this.#emit({ type: '@xstate.actor', ...about(before.snapshot) });
    if (!hasEnded(after.status)) this.#announced.add(id);
    const [oldest = id] = this.#announced;
    if (this.#announced.size > maxRemembered) this.#announced.delete(oldest);

    for (const { frame, event, snapshot } of template.chart.trace(before.snapshot, entries)) {
      // Each item, round and plain block is a child actor.
      if (frame !== rootFrame && event.type === 'run.started')
        this.#emit({ type: '@xstate.actor', ...about(snapshot, frame) });
      this.#emit({ type: '@xstate.event', ...about(snapshot, frame), sourceRef: undefined, event });
      this.#emit({ type: '@xstate.snapshot', ...about(snapshot, frame), event, snapshot: shownSnapshot(snapshot) });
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

/** Names the actor of a block, item or round. The run's own frame has none. */
export function childActorOf(
  scopes: ScopeTree,
  runId: string,
  frame: string,
): { id: string; sessionId: string; parentSessionId: string } | undefined {
  const parent = scopes.parentOf(frame);
  const sessionOf = (key: string): string => (key === rootFrame ? runId : `${runId}/${key}`);
  return (
    parent && {
      id: scopes.addressOf(frame, parent.step.id),
      sessionId: sessionOf(frame),
      parentSessionId: sessionOf(parent.frame),
    }
  );
}

/** The machine's snapshot, with the state as the plain object that bodies see. */
export function shownSnapshot({ machine, context }: FrameSnapshot): AnyMachineSnapshot {
  return withContext(machine, { ...context, state: context.state.toJSON() });
}
