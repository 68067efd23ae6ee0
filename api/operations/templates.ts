// The operations that read templates.
import { stringify } from 'yaml';
import { z } from 'zod';
import * as db from '../../db/templates.ts';
import { type JsonObject, thaw } from '../../machines/json.ts';
import { anyObject, badCursor, pageOfBatch, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import { isName } from '../../runtime/names.ts';
import { byId, engineOperation } from './define.ts';
import { json } from './responses.ts';
import { requireRunTemplate } from './run-template.ts';
import { fullFormSchema, templateSchema } from './template-schemas.ts';

const idCursor = z
  .string()
  .transform((cursor) => Buffer.from(cursor, 'base64url').toString())
  .refine(isName, badCursor);
const versionInput = byId.extend({ version: z.int32().min(1).optional().describe('Default: the latest') });

const listTemplates = engineOperation({
  name: 'listTemplates',
  summary: 'List the templates',
  scope: 'read',
  input: pageQuery(idCursor).extend({
    builtIn: z.boolean().optional().describe('Only the built-in ones that nobody has edited, or only the others'),
  }),
  output: pageSchema(templateSchema),
  async handler({ limit, cursor, builtIn }, { service: { catalog, database }, workspace }) {
    await catalog.seeder.seed(workspace);
    const batch = await db.listTemplates(database.orm, workspace, { after: cursor, limit, builtIn });
    return pageOfBatch(
      batch,
      ({ definition, enabled, version }) => ({ ...definition, isEnabled: enabled, version }),
      ({ id }) => Buffer.from(id).toString('base64url'),
    );
  },
  http: { method: 'get', path: '/v1/templates' },
});

export const getTemplate = engineOperation({
  name: 'getTemplate',
  summary: 'Get a template in the full form',
  scope: 'read',
  input: versionInput,
  positional: ['id'],
  output: templateSchema,
  async handler({ id, version }, { service: { catalog }, workspace }) {
    const head = await catalog.head(workspace, id);
    const template = await catalog.version(workspace, id, version ?? head.version);
    return { ...structuredClone(template.definition), isEnabled: head.enabled, version: template.version };
  },
  http: { method: 'get', path: '/v1/templates/{id}' },
});

const getTemplateFile = engineOperation({
  name: 'getTemplateFile',
  summary: "Get the project's file that a template comes from, if it has one",
  scope: 'read',
  methodOn: 'none',
  input: byId,
  handler: ({ id }, { service: { catalog }, workspace }) => catalog.fileOf(workspace, id),
});

const sourceSchema = z.object({
  text: z.string(),
  file: z.string().optional().describe("The project's file from which the server loads this template at each start"),
});

const getTemplateSource = engineOperation({
  name: 'getTemplateSource',
  summary: 'Get a template as its author wrote it',
  scope: 'read',
  input: byId,
  positional: ['id'],
  async handler({ id }, { service: { catalog }, workspace }) {
    const { definition } = await catalog.version(workspace, id, (await catalog.head(workspace, id)).version);
    const text = await catalog.textOf(workspace, id);
    return text ?? stringify(definition, { lineWidth: 0, aliasDuplicateObjects: false });
  },
  http: {
    method: 'get',
    path: '/v1/templates/{id}/source',
    responses: { 200: json('The text that it was last saved as', sourceSchema) },
    serve: async ({ input, run, call }) =>
      Response.json({ text: await run(input), file: await call(getTemplateFile, input) }),
    remote: async (params, send) => ((await send({ params })).body as { text: string }).text,
  },
});

const getMachine = engineOperation({
  name: 'getMachine',
  summary: "Get the config of the template's XState machine",
  scope: 'read',
  input: versionInput,
  positional: ['id'],
  output: anyObject,
  async handler({ id, version }, { service: { catalog }, workspace }) {
    const head = await catalog.head(workspace, id);
    const { compiled } = await catalog.version(workspace, id, version ?? head.version);
    return thaw(compiled.config as JsonObject);
  },
  http: { method: 'get', path: '/v1/templates/{id}/machine' },
});

const getRunTemplate = engineOperation({
  name: 'getRunTemplate',
  summary: 'Get the version of the template that a run follows, also once the template has been deleted',
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: fullFormSchema,
  async handler({ id }, { service: node, workspace }) {
    const { templateId, templateVersion } = await requireRunTemplate(node, workspace, id);
    return structuredClone((await node.catalog.version(workspace, templateId, templateVersion)).definition);
  },
  http: { method: 'get', path: '/v1/runs/{id}/template' },
});

export const templateOperations = [
  listTemplates,
  getTemplate,
  getTemplateFile,
  getTemplateSource,
  getMachine,
  getRunTemplate,
];
