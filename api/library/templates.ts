import { stringify } from 'yaml';
import { z } from 'zod';
import { listTemplates } from '../../db/templates.ts';
import { type JsonObject, thaw } from '../../machines/json.ts';
import type { TemplateVersion } from '../../runtime/core/template-version.ts';
import { isName } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Workspace } from '../engine.ts';
import { parseArgument } from './options.ts';
import { badCursor, pageLimit, pageOf } from './paging.ts';

type TemplateMethods = Pick<
  Workspace,
  | 'putTemplate'
  | 'getTemplate'
  | 'getTemplateSource'
  | 'listTemplates'
  | 'setTemplateEnabled'
  | 'deleteTemplate'
  | 'getMachine'
>;

const idCursor = z
  .string()
  .transform((cursor) => Buffer.from(cursor, 'base64url').toString())
  .refine(isName, badCursor);
const templateQuery = z.strictObject({
  limit: pageLimit,
  cursor: idCursor.optional(),
  builtIn: z.boolean().optional(),
});
const versionOption = z.strictObject({ version: z.int32().positive().optional() });
const asYaml = { lineWidth: 0, aliasDuplicateObjects: false };

export function templateMethods({ catalog, database, queues, triggers }: Node, workspace: string): TemplateMethods {
  const find = async (id: string, options: unknown): Promise<{ template: TemplateVersion; enabled: boolean }> => {
    const { version } = parseArgument(versionOption, options ?? {}, 'options');
    const head = await catalog.head(workspace, id);
    return { template: await catalog.version(workspace, id, version ?? head.version), enabled: head.enabled };
  };
  return {
    async putTemplate(source, options) {
      const saved = await catalog.save(workspace, source, options?.id);
      // The limit on its runs may have been raised.
      if (saved.version > 1) void queues.admit(workspace, saved.id);
      // So may its schedule have been brought forward.
      triggers.poll();
      return saved;
    },
    async getTemplate(id, options) {
      const { template, enabled } = await find(id, options);
      return { ...structuredClone(template.definition), isEnabled: enabled, version: template.version };
    },
    async getTemplateSource(id) {
      const { template } = await find(id, {});
      return (await catalog.textOf(workspace, id)) ?? stringify(template.definition, asYaml);
    },
    async listTemplates(query) {
      const { limit, cursor, builtIn } = parseArgument(templateQuery, query ?? {}, 'query');
      await catalog.seeder.seed(workspace);
      const rows = await listTemplates(database.orm, workspace, { after: cursor, limit: limit + 1, builtIn });
      const stored = rows.map(({ definition, enabled, version }) => ({ ...definition, isEnabled: enabled, version }));
      return pageOf(stored, limit, ({ id }) => Buffer.from(id).toString('base64url'));
    },
    setTemplateEnabled: (id, enabled) =>
      catalog.change(workspace, id, { enabled: parseArgument(z.boolean(), enabled, 'switch') }),
    deleteTemplate: (id) => catalog.change(workspace, id, { deleted: true }),
    getMachine: async (id, options) => thaw((await find(id, options)).template.compiled.config as JsonObject),
  };
}
