import type { CatalogueMethods } from '../../bodies/catalogue.ts';
import type { MethodsOf } from '../../runtime/contract/operation.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Engine, Workspace } from '../engine.ts';
import { bindEngineOperations, type engineOperations } from '../operations/index.ts';
import { type BoundOperation, createMethods, type Internals, internals } from '../operations/methods.ts';

/** These types are derived from the operations, so the compiler checks them against `Workspace` and `Engine`. */
type EngineMethods = MethodsOf<typeof engineOperations>;

/** Makes a workspace with the methods of the engine's own operations, and those of the plugins' operations. */
export function createWorkspace(
  node: Node,
  name: string,
  ofPlugins: readonly BoundOperation[] = [],
  actor?: string,
): Workspace {
  const all = [...bindEngineOperations(node), ...ofPlugins];
  const target = { workspace: name, audit: node.audit, isClosing: () => node.lifecycle.closing };
  const onWorkspace = all.filter(({ operation }) => operation.methodOn === 'workspace');
  const methods = createMethods(onWorkspace, { ...target, actor }) as EngineMethods & Omit<CatalogueMethods, never>;
  const forHttp: Internals = {
    node,
    database: node.database,
    audit: node.audit,
    healthProblem: node.healthProblem,
    publicUrl: node.settings.publicUrl,
    secret: node.settings.secret,
    drain: node.drain,
    setFileFinder: (fileOf) => node.catalog.setFileFinder(name, fileOf),
    operations: all.map(({ operation }) => operation),
    methodsFor: (caller) => createMethods(all, { ...target, caller }),
  };
  return Object.assign(methods, { name, [internals]: forHttp });
}

/** Makes the methods that concern the whole engine, and that its workspaces do not have. */
export function engineOnlyMethods(
  node: Node,
  ofPlugins: readonly BoundOperation[] = [],
): Pick<Engine, 'verifyToken' | 'listWorkspaces' | 'metrics' | 'backup' | 'receiveWebhook'> {
  const all = [...bindEngineOperations(node), ...ofPlugins];
  const onEngine = all.filter(({ operation }) => operation.methodOn === 'engine');
  return createMethods(onEngine, {
    workspace: 'default',
    audit: node.audit,
    isClosing: () => node.lifecycle.closing,
  }) as EngineMethods;
}
