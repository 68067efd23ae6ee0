import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Seed } from '../../db/seeds.ts';
import { compileChart } from '../../machines/chart/compile.ts';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import { defaultLimits } from '../../machines/limits.ts';
import type { BodyDeclarations } from '../../machines/template/declaration.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import type { BuiltInTemplate } from '../contract/built-in.ts';
import type { AnyPlugin } from '../contract/plain-types.ts';
import type { PluginTemplate } from '../contract/plugin.ts';
import { OwnedNames } from '../owned-names.ts';
import type { Plugins } from '../plugins.ts';

/** The engines of one process share a template, so that it is read and compiled only once. */
const shared = new WeakMap<PluginTemplate, BuiltInTemplate>();

/**
 * Returns the plugins' templates by id. They are compiled with the plugins' bodies and the default limits, so that no
 * option of an engine can keep a workspace from being seeded. Those of `usersPlugins` are compiled at once,
 * so that a fault in one is reported at start.
 */
export function builtInTemplates(
  { all, bodies }: Plugins,
  usersPlugins: readonly AnyPlugin[],
): ReadonlyMap<string, BuiltInTemplate> {
  const templates = new OwnedNames<BuiltInTemplate>('template');
  for (const plugin of all) {
    for (const declared of plugin.templates ?? []) {
      const id = parse(fileURLToPath(declared.file)).name;
      const template = shared.get(declared) ?? lazyTemplate(id, declared, bodies);
      if (usersPlugins.includes(plugin)) requireValid(template, id, plugin.name);
      shared.set(declared, template);
      templates.add(plugin.name, { [id]: template });
    }
  }
  return templates;
}

function requireValid(template: BuiltInTemplate, id: string, plugin: string): void {
  try {
    template.load();
  } catch (cause) {
    const message = `The template "${id}" of the plugin "${plugin}" cannot be loaded. ${messageOf(cause)}`;
    throw new RunchartError('invalid-template', message, { cause });
  }
}

/** The file is read when its stamp is first needed, and compiled when it is first stored. */
function lazyTemplate(
  id: string,
  { file, keepsSchedule = false }: PluginTemplate,
  bodies: BodyDeclarations,
): BuiltInTemplate {
  let cachedText: string | undefined;
  let seed: Seed | undefined;
  const text = (): string => {
    cachedText ??= readFileSync(file, 'utf8');
    return cachedText;
  };
  const stamp = (): string => createHash('sha256').update(text()).digest('base64url');
  return {
    keepsSchedule,
    stamp,
    text,
    load() {
      if (seed) return seed;
      const { definition } = loadTemplate(text(), { bodies, limits: defaultLimits, id });
      seed = { definition, chart: compileChart(definition, bodies), stamp: stamp() };
      return seed;
    },
  };
}
