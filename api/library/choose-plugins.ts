import { z } from 'zod';
import { type CatalogueOptions, cataloguePlugins } from '../../bodies/catalogue.ts';
import { builtInPlugins } from '../../bodies/index.ts';
import type { AnyPlugin } from '../../runtime/contract/plain-types.ts';

export const catalogueSchema = z.array(z.enum(cataloguePlugins({}).map(({ name }) => name)));

const pluginName = /^[a-z][a-z0-9-]{0,62}$/;

export const pluginSchema = z
  .custom<AnyPlugin>((value) => typeof (value as AnyPlugin | null)?.with === 'function', {
    error: 'Expected what definePlugin gives',
    abort: true,
  })
  .refine(
    ({ name }) => typeof name === 'string' && pluginName.test(name),
    "A plugin's name must be up to 63 lower-case letters, digits and hyphens, and start with a letter",
  );

export interface PluginChoice extends CatalogueOptions {
  plugins?: readonly AnyPlugin[];
  catalogue?: readonly string[];
}

/** Lists the built-in plugins, then the chosen ones of the catalogue, then the user's. */
export function choosePlugins(choice: PluginChoice): AnyPlugin[] {
  const chosen = cataloguePlugins(choice).filter(({ name }) => choice.catalogue?.includes(name) ?? true);
  return [...builtInPlugins, ...chosen, ...(choice.plugins ?? [])];
}
