import { RunchartError } from '../../machines/errors.ts';
import type { Node } from '../../runtime/node/node.ts';
import { asRefusal, engineClosed } from '../../runtime/refusals.ts';
import type { Workspace } from '../engine.ts';
import { agentMethods } from './agents.ts';
import { meetingMethods } from './meetings.ts';
import { movingMethods } from './moving.ts';
import { orchestrationMethods } from './orchestrations.ts';
import { readingMethods } from './reading.ts';
import { replayMethod } from './replay.ts';
import { skillMethods } from './skills.ts';
import { spaceMethods } from './spaces.ts';
import { templateMethods } from './templates.ts';
import { ticketMethods } from './tickets.ts';
import { tokenMethods } from './tokens.ts';
import { triggerMethods } from './triggers.ts';

type Method = (...args: never[]) => Promise<unknown>;

export function createWorkspace(node: Node, name: string): Workspace {
  const { watch, ...reading } = readingMethods(node, name);
  return {
    name,
    watch,
    replay: replayMethod(node, name),
    ...guarded(node, {
      ...templateMethods(node, name),
      ...reading,
      ...skillMethods(node, name),
      ...spaceMethods(node, name),
      ...ticketMethods(node, name),
      ...orchestrationMethods(node, name),
      ...meetingMethods(node, name),
      ...movingMethods(node, name),
      ...tokenMethods(node, name),
      ...agentMethods(node, name),
      ...triggerMethods(node, name),
    }),
  };
}

/** Has every method reject, never throw, and give a closed engine and an outage their codes. */
export function guarded<Methods extends Record<keyof Methods, Method>>(node: Node, methods: Methods): Methods {
  const guard =
    (method: Method): Method =>
    async (...args) => {
      if (node.closing) throw engineClosed();
      try {
        return await method(...args);
      } catch (error) {
        throw node.closing && !(error instanceof RunchartError) ? engineClosed() : asRefusal(error);
      }
    };
  return Object.fromEntries(Object.entries<Method>(methods).map(([name, method]) => [name, guard(method)])) as Methods;
}
