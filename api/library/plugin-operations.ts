import { RunchartError } from '../../machines/errors.ts';
import { nameClash } from '../../machines/name-clash.ts';
import type { Operation } from '../../runtime/contract/operation.ts';
import { OwnedNames } from '../../runtime/owned-names.ts';
import type { Plugins } from '../../runtime/plugins.ts';
import { engineOperations } from '../operations/index.ts';
import type { BoundOperation } from '../operations/methods.ts';

/** The members of an engine that are not operations. A method called `then` would make `await createEngine()` hang. */
const otherMembers = ['name', 'home', 'limits', 'logger', 'workspace', 'check', 'listBodies', 'close', 'then'];

interface OwnedRoute {
  owner: string | undefined;
  method: string;
  path: string;
}

/** Refuses a plugin's method or route that the engine or another plugin has too. */
export function checkOperations(plugins: Plugins): void {
  const methods = new OwnedNames<true>('method');
  const routes: OwnedRoute[] = [];
  const add = (owner: string | undefined, operations: readonly Operation[]): void => {
    for (const operation of operations) {
      methods.add(owner, { [operation.name]: true });
      for (const { method, path } of operation.routes) {
        const route = { owner, method, path };
        if (owner !== undefined) checkRoute(route, routes);
        routes.push(route);
      }
    }
  };
  add(undefined, engineOperations);
  methods.reserve(otherMembers);
  for (const plugin of plugins.all) add(plugin.name, plugin.operations ?? []);
}

function checkRoute({ owner, method, path }: OwnedRoute, earlier: OwnedRoute[]): void {
  const name = `${method.toUpperCase()} ${path}`;
  if (!/^\/v1(\/([\w.-]+|\{\w+\}))+$/.test(path)) {
    throw new RunchartError(
      'invalid-input',
      `The route "${name}" of the plugin "${owner}" needs a path like /v1/notes/{id}`,
    );
  }
  // A plugin may put its own `/notes/latest` before `/notes/{id}`. Between two owners, either order would hide a route.
  const rival = earlier.find(
    (other) =>
      other.method === method && (covers(other.path, path) || (other.owner !== owner && covers(path, other.path))),
  );
  if (rival) throw nameClash('route', name, rival.owner, owner);
}

/** Whether every request that fits `path` also fits `pattern`. */
function covers(pattern: string, path: string): boolean {
  const [wide, narrow] = [pattern.split('/'), path.split('/')];
  return wide.length === narrow.length && wide.every((part, index) => part.startsWith('{') || part === narrow[index]);
}

/** Pairs each plugin's operations with its services. The plugins must be open. */
export function bindPluginOperations(plugins: Plugins): BoundOperation[] {
  return plugins.all.flatMap((plugin) =>
    (plugin.operations ?? []).map((operation) => ({ operation, service: plugins.servicesOf(plugin) })),
  );
}
