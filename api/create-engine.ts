import { mkdir } from 'node:fs/promises';
import { agentsPlugin } from '../bodies/agents/plugin.ts';
import { openDatabase } from '../db/open.ts';
import { checkTemplate } from '../machines/check/check.ts';
import { isObject } from '../machines/json.ts';
import type { MethodsOf } from '../runtime/contract/operation.ts';
import type { AnyPlugin } from '../runtime/contract/plain-types.ts';
import { checkName } from '../runtime/names.ts';
import type { Node } from '../runtime/node/node.ts';
import { createNode } from '../runtime/node/node.ts';
import { asRefusal } from '../runtime/refusals.ts';
import type { Engine, EngineOptions, Workspace } from './engine.ts';
import { agentTaskServices } from './library/agent-setup.ts';
import { describeBody } from './library/describe-body.ts';
import { checkOptionsOf, closeOptionsSchema, readOptions } from './library/options.ts';
import { parseArgument } from './library/parse-argument.ts';
import { bindPluginOperations, checkOperations } from './library/plugin-operations.ts';
import { createWorkspace, engineOnlyMethods } from './library/workspace.ts';

/** An engine whose workspaces also have the methods of these plugins. */
type EngineWith<Plugin extends AnyPlugin, Methods = MethodsOf<NonNullable<Plugin['operations']>>> = {
  workspace(name: string, options?: { actor?: string }): Workspace & Methods;
} & Engine &
  Methods;

/** With `plugins`, the engine's type includes the methods of their operations. */
export function createEngine<Plugin extends AnyPlugin>(
  options: Omit<EngineOptions, 'plugins'> & { plugins: readonly Plugin[] },
): Promise<EngineWith<Plugin>>;
/**
 * Opens the database, bringing it up to date, and resumes the runs that are unfinished.
 *
 * @example
 * const engine = await createEngine({ home: '.runchart' });
 * await engine.putTemplate({ id: 'hello', steps: [{ id: 'say', script: 'echo hello', outputKey: 'said' }] });
 * const { id } = await engine.start('hello');
 * console.log((await engine.wait(id)).state.said);
 * await engine.close();
 */
export function createEngine(options?: EngineOptions): Promise<Engine>;
export async function createEngine(options: EngineOptions = {}): Promise<Engine> {
  const { databaseUrl, ...settings } = readOptions(options);
  const { home, limits, logger, bodies, leaseMs } = settings;
  checkOperations(settings.plugins);
  // The default logger is silent, and a warning about the connection's security must be seen.
  const warn = options.logger && ((message: string) => logger.warn(message));
  let node: Node | undefined;
  try {
    // It holds the runs' data, and the credentials that give access to the host.
    await mkdir(home, { recursive: true, mode: 0o700 });
    node = createNode(
      await openDatabase({
        home,
        databaseUrl,
        idleTransactionMs: Math.max(leaseMs, 2000),
        isShortLived: settings.moves === 'own',
        plugins: settings.plugins.all,
        warn,
      }),
      settings,
    );
    await node.open();
    for (const id of options.enable ?? []) await node.catalog.change('default', id, { enabled: true });
    for (const repo of options.repos ?? []) await createWorkspace(node, 'default').putRepo(repo);
  } catch (error) {
    await node?.close();
    throw asRefusal(error);
  }
  const opened = node;
  const ofPlugins = bindPluginOperations(settings.plugins);
  const engine: Engine = {
    ...createWorkspace(opened, 'default', ofPlugins),
    ...engineOnlyMethods(opened, ofPlugins),
    home,
    limits,
    logger,
    workspace: (name, { actor } = {}) =>
      createWorkspace(
        opened,
        checkName(name, "A workspace's name"),
        ofPlugins,
        actor === undefined ? undefined : checkName(actor, 'The actor'),
      ),
    check: (template, { id, expand } = {}) => checkTemplate(template, { ...checkOptionsOf(settings), id, expand }),
    listBodies: () => [...bodies].map(([key, body]) => describeBody(key, body)),
    async close(given) {
      // `close` is also handed to `process.on` and the like, which call it with arguments of their own.
      const options = isObject(given) && 'drainMs' in given ? given : {};
      const { drainMs = 0 } = parseArgument(closeOptionsSchema, options, 'options');
      if (drainMs > 0) await opened.drain(drainMs);
      return opened.close();
    },
  };
  agentTaskServices.set(engine, settings.plugins.servicesOf(agentsPlugin));
  return engine;
}
