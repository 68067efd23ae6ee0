import type { createInspector } from '@statelyai/inspect';
import { inspectableActor } from '../../../../machines/xstate-adapter.ts';

export type Inspector = ReturnType<typeof createInspector>;

/** These are the fields of a `RunTransition` that the page uses. */
export interface Transition {
  actor?: { id: string; sessionId: string; parentSessionId: string };
  machine?: object;
  event: { type: string };
  snapshot: { status: string; value: unknown; context: unknown };
}

/** The defaults cut a chart off at ten levels, a list at as many items, and a history at 200 messages. */
export const uncut = {
  serializationDepthLimit: 10_000,
  maxDeferredEvents: Number.POSITIVE_INFINITY,
  serialize: (message) => message,
} satisfies Parameters<typeof createInspector>[1];

export function feed(inspector: Inspector, runId: string, { actor, machine, event, snapshot }: Transition): void {
  const shown = snapshot as Parameters<Inspector['snapshot']>[1];
  const names = actor ?? { id: runId, sessionId: runId, parentSessionId: null };
  if (machine) {
    // The inspector names an actor after its machine's id, which all the items of a block would share.
    const config = actor ? { ...machine, id: actor.id } : machine;
    inspector.actor(inspectableActor({ ...names, config, getSnapshot: () => shown }), shown);
  }
  inspector.event(names.sessionId, event);
  inspector.snapshot(names.sessionId, shown, { event });
}
