import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../../machines/errors.ts';
import { isObject } from '../../../machines/json.ts';
import { show } from '../../../machines/template/wording.ts';
import type { AnyPlugin } from '../../../runtime/contract/plain-types.ts';
import { setProjectFiles } from '../../../runtime/contract/project-files.ts';
import type { EngineOptions } from '../../engine.ts';
import { isPlugin } from '../../library/choose-plugins.ts';
import { isBody } from '../../library/options.ts';
import type { Settings } from '../settings.ts';
import type { Project } from './project.ts';

type Bodies = NonNullable<EngineOptions['bodies']>;
type Refuse = (problem: string) => Error;

/** Imports the project's modules, which runs them, and returns the engine options that they amount to. */
export async function loadModules(
  project: Project | undefined,
): Promise<Pick<EngineOptions, 'bodies' | 'plugins' | 'catalogue'>> {
  if (!project) return {};
  return {
    bodies: await loadBodies(project),
    plugins: await loadPlugins(project),
    catalogue: project.engine.catalogue,
  };
}

/** Keeps sandboxed steps from changing the files that say what this process runs. */
export function hideProjectFiles({ engine, project }: Settings): void {
  if (!project) return;
  const plugins = project.plugins.map((entry) => (typeof entry === 'string' ? entry : entry.module));
  setProjectFiles(engine.home, [project.file, ...project.templates, ...project.bodies, ...plugins]);
}

export async function loadBodies(project: Project): Promise<Bodies> {
  const bodies = new Map<string, Bodies[string]>();
  for (const [index, path] of project.bodies.entries()) {
    const refuse: Refuse = (problem) => project.errorAt(['bodies', index], `${relative('', path)} ${problem}.`);
    const exported = await importDefault(path, refuse);
    if (!isObject(exported)) {
      throw refuse("must have a default export that maps keys to bodies, as in export default { 'my.greet': greet }");
    }
    for (const [key, body] of Object.entries<unknown>(exported)) {
      if (!isBody(body)) throw refuse(`exports ${show(key)}, which is neither a function nor what defineBody gives`);
      if (bodies.has(key)) throw refuse(`exports ${show(key)}, and so does a module before it`);
      bodies.set(key, body);
    }
  }
  return Object.fromEntries(bodies);
}

async function loadPlugins(project: Project): Promise<AnyPlugin[]> {
  const plugins: AnyPlugin[] = [];
  for (const [index, entry] of project.plugins.entries()) {
    const { module, options } = typeof entry === 'string' ? { module: entry, options: undefined } : entry;
    const refuse: Refuse = (problem) => project.errorAt(['plugins', index], `${relative('', module)} ${problem}.`);
    const plugin = await importDefault(module, refuse);
    if (!isPlugin(plugin))
      throw refuse('must have a plugin as its default export, as in export default definePlugin({ … })');
    // The engine validates the options with the plugin's own schema.
    plugins.push(options ? plugin.with(options as never) : plugin);
  }
  return plugins;
}

async function importDefault(path: string, refuse: Refuse): Promise<unknown> {
  if (!existsSync(path)) throw refuse('does not exist');
  const module: { default?: unknown } = await import(pathToFileURL(path).href).catch((error) => {
    throw refuse(`cannot be loaded: ${messageOf(error)}`);
  });
  return module.default;
}
