import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../../machines/errors.ts';
import { isObject } from '../../../machines/json.ts';
import { show } from '../../../machines/template/wording.ts';
import type { EngineOptions } from '../../engine.ts';
import { isBody } from '../../library/options.ts';
import type { Project } from './project.ts';

type Bodies = NonNullable<EngineOptions['bodies']>;

/** Imports the project's body modules, which runs them. */
export async function loadBodies(project: Project | undefined): Promise<Bodies> {
  if (!project) return {};
  const bodies = new Map<string, Bodies[string]>();
  for (const [index, path] of project.bodies.entries()) {
    const refuse = (problem: string): Error => project.errorAt(['bodies', index], `${relative('', path)} ${problem}.`);
    if (!existsSync(path)) throw refuse('does not exist');
    const module: { default?: unknown } = await import(pathToFileURL(path).href).catch((error) => {
      throw refuse(`cannot be loaded: ${messageOf(error)}`);
    });
    if (!isObject(module.default)) {
      throw refuse("must have a default export that maps keys to bodies, as in export default { 'my.greet': greet }");
    }
    for (const [key, body] of Object.entries<unknown>(module.default)) {
      if (!isBody(body)) throw refuse(`exports ${show(key)}, which is neither a function nor what defineBody gives`);
      if (bodies.has(key)) throw refuse(`exports ${show(key)}, and so does a module before it`);
      bodies.set(key, body);
    }
  }
  return Object.fromEntries(bodies);
}
