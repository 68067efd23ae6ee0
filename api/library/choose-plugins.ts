import { is } from 'drizzle-orm';
import { PgTable } from 'drizzle-orm/pg-core';
import { z } from 'zod';
import { type CatalogueOptions, cataloguePlugins } from '../../bodies/catalogue.ts';
import { builtInPlugins } from '../../bodies/index.ts';
import type { AnyPlugin } from '../../runtime/contract/plain-types.ts';

export const catalogueSchema = z.array(z.enum(cataloguePlugins({}).map(({ name }) => name)));

const functionField = z.custom((value) => typeof value === 'function', 'Expected a function').optional();

/** A plugin in JavaScript has no compiler to catch a misspelt field, which would otherwise be ignored. */
const pluginFields = z.strictObject({
  name: z
    .string()
    .regex(
      /^[a-z][a-z0-9-]{0,62}$/,
      "A plugin's name must be up to 63 lower-case letters, digits and hyphens, and start with a letter",
    ),
  requires: z.array(z.custom(isPlugin, 'Expected what definePlugin gives')).optional(),
  options: z.instanceof(z.ZodType, { error: 'Expected a zod schema' }).optional(),
  tables: z.array(z.custom((table) => is(table, PgTable), 'Expected what runchartSchema.table gives')).optional(),
  migrations: z.array(z.string()).optional(),
  events: z
    .record(z.string(), z.object({ data: z.instanceof(z.ZodType, { error: 'Expected a zod schema' }) }))
    .optional(),
  webhooks: z.record(z.string(), functionField.unwrap()).optional(),
  templates: z.array(z.strictObject({ file: z.instanceof(URL), keepsSchedule: z.boolean().optional() })).optional(),
  operations: z.array(z.object({ routes: z.array(z.unknown(), 'Expected what defineOperation gives') })).optional(),
  bodies: functionField,
  inputTypes: functionField,
  needs: functionField,
  tools: functionField,
  open: functionField,
  with: functionField,
  givenOptions: z.unknown().optional(),
});

export function isPlugin(value: unknown): value is AnyPlugin {
  return typeof (value as AnyPlugin | null)?.with === 'function';
}

export const pluginSchema = z
  .custom<AnyPlugin>(isPlugin, {
    error: 'Expected what definePlugin gives',
    abort: true,
  })
  .superRefine((plugin, context) => {
    for (const { path, message } of pluginFields.safeParse(plugin).error?.issues ?? []) {
      context.addIssue({ code: 'custom', path, message });
    }
  });

export interface PluginChoice extends CatalogueOptions {
  plugins?: readonly AnyPlugin[];
  catalogue?: readonly string[];
}

/** Lists the built-in plugins, then the chosen ones of the catalogue, then the user's. */
export function choosePlugins(choice: PluginChoice): AnyPlugin[] {
  const chosen = cataloguePlugins(choice).filter(({ name }) => choice.catalogue?.includes(name) ?? true);
  return [...builtInPlugins, ...chosen, ...(choice.plugins ?? [])];
}
