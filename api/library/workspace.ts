import type { CatalogueMethods } from '../../bodies/catalogue.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { MethodsOf } from '../../runtime/contract/operation.ts';
import type { Node } from '../../runtime/node/node.ts';
import { asRefusal, engineClosed } from '../../runtime/refusals.ts';
import type { Workspace } from '../engine.ts';
import { engineOperations } from '../operations/index.ts';
import {
  type BoundOperation,
  bindOperations,
  createMethods,
  type Internals,
  internals,
} from '../operations/methods.ts';
import { agentMethods } from './agents.ts';
import { movingMethods } from './moving.ts';
import { readingMethods } from './reading.ts';
import { replayMethod } from './replay.ts';
import { spaceMethods } from './spaces.ts';
import { templateMethods } from './templates.ts';
import { triggerMethods } from './triggers.ts';

type Method = (...args: never[]) => Promise<unknown>;

type EngineMethods = MethodsOf<typeof engineOperations>;

/** Makes a workspace with the methods of the engine's own operations, and those of the plugins' operations. */
export function createWorkspace(node: Node, name: string, ofPlugins: readonly BoundOperation[] = []): Workspace {
  const all = [...bindOperations(engineOperations, node), ...ofPlugins];
  const target = { workspace: name, isClosing: () => node.lifecycle.closing };
  const onWorkspace = all.filter(({ operation }) => operation.methodOn === 'workspace');
  const forHttp: Internals = {
    operations: all.map(({ operation }) => operation),
    methodsFor: (caller) => createMethods(all, { ...target, caller }),
  };
  const { watch, ...reading } = readingMethods(node, name);
  return {
    name,
    ...{ [internals]: forHttp },
    ...(createMethods(onWorkspace, target) as EngineMethods & Omit<CatalogueMethods, never>),
    watch,
    replay: replayMethod(node, name),
    ...guarded(node, {
      ...templateMethods(node, name),
      ...reading,
      ...spaceMethods(node, name),
      ...movingMethods(node, name),
      ...agentMethods(node, name),
      ...triggerMethods(node, name),
    }),
  };
}

/** Makes the methods that concern the whole engine, and that its workspaces do not have. */
export function engineOnlyMethods(
  node: Node,
  ofPlugins: readonly BoundOperation[] = [],
): Pick<EngineMethods, 'verifyToken'> {
  const all = [...bindOperations(engineOperations, node), ...ofPlugins];
  const onEngine = all.filter(({ operation }) => operation.methodOn === 'engine');
  return createMethods(onEngine, { workspace: 'default', isClosing: () => node.lifecycle.closing }) as EngineMethods;
}

/** Has every method reject, never throw, and give a closed engine and an outage their codes. */
export function guarded<Methods extends Record<keyof Methods, Method>>(node: Node, methods: Methods): Methods {
  const guard =
    (method: Method): Method =>
    async (...args) => {
      if (node.lifecycle.closing) throw engineClosed();
      try {
        return await method(...args);
      } catch (error) {
        throw node.lifecycle.closing && !(error instanceof RunchartError) ? engineClosed() : asRefusal(error);
      }
    };
  return Object.fromEntries(Object.entries<Method>(methods).map(([name, method]) => [name, guard(method)])) as Methods;
}
