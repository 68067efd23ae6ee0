import { mkdir } from 'node:fs/promises';
import { agentsPlugin } from '../bodies/agents/plugin.ts';
import { openDatabase } from '../db/open.ts';
import { checkTemplate } from '../machines/check/check.ts';
import { checkName } from '../runtime/names.ts';
import type { Node } from '../runtime/node/node.ts';
import { createNode } from '../runtime/node/node.ts';
import { asRefusal } from '../runtime/refusals.ts';
import type { Engine, EngineOptions } from './engine.ts';
import { agentTaskServices } from './library/agent-setup.ts';
import { describeBody } from './library/describe-body.ts';
import { operatingMethods } from './library/operating.ts';
import { checkOptionsOf, readOptions } from './library/options.ts';
import { spaceMethods } from './library/spaces.ts';
import { webhookMethods } from './library/triggers.ts';
import { createWorkspace, engineOnlyMethods, guarded } from './library/workspace.ts';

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
export async function createEngine(options: EngineOptions = {}): Promise<Engine> {
  const { databaseUrl, ...settings } = readOptions(options);
  const { home, limits, logger, bodies, leaseMs } = settings;
  let node: Node | undefined;
  try {
    // It holds the runs' data, and the credentials that give access to the host.
    await mkdir(home, { recursive: true, mode: 0o700 });
    node = createNode(
      await openDatabase({
        home,
        databaseUrl,
        idleTransactionMs: Math.max(leaseMs, 2000),
        plugins: settings.plugins.all,
      }),
      settings,
    );
    await node.open();
    for (const id of options.enable ?? []) await node.catalog.change('default', id, { enabled: true });
    for (const repo of options.repos ?? []) await spaceMethods(node, 'default').putRepo(repo);
  } catch (error) {
    await node?.close();
    throw asRefusal(error);
  }
  const opened = node;
  const engine: Engine = {
    ...createWorkspace(opened, 'default'),
    ...engineOnlyMethods(opened),
    ...guarded(opened, operatingMethods(opened)),
    ...guarded(opened, webhookMethods(opened)),
    home,
    limits,
    logger,
    workspace: (name) => createWorkspace(opened, checkName(name, "A workspace's name")),
    check: (template, { id, expand } = {}) => checkTemplate(template, { ...checkOptionsOf(settings), id, expand }),
    listBodies: () => [...bodies].map(([key, body]) => describeBody(key, body)),
    close: () => opened.close(),
  };
  agentTaskServices.set(engine, settings.plugins.servicesOf(agentsPlugin));
  return engine;
}
