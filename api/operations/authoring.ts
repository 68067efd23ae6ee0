// The routes that help to write a template. `engine.check` and `engine.listBodies` are synchronous, so they are not
// derived from these operations.
import { z } from 'zod';
import { templateEditorSchema } from '../../machines/template/editor-schema.ts';
import { anyObject, pageSchema } from '../../runtime/contract/schemas.ts';
import { previewSave } from '../../runtime/templates/save-preview.ts';
import { describeBody } from '../library/describe-body.ts';
import { checkOptionsOf } from '../library/options.ts';
import { engineOperation } from './define.ts';
import { issueSchema } from './issue-schema.ts';
import { fullFormSchema, templateMediaTypes } from './template-schemas.ts';

const savePreviewSchema = z
  .object({
    storedVersion: z.int().describe('0 if there is no such template'),
    effects: z.array(z.object({ code: z.string(), message: z.string() })),
  })
  .meta({ id: 'SavePreview' });

const check = engineOperation({
  name: 'checkTemplate',
  summary: 'Validate a template, explore its paths and prove its rules, without saving it',
  scope: 'admin',
  mutates: false,
  methodOn: 'none',
  input: z.strictObject({
    template: z.string(),
    id: z.string().optional().describe('The id that it would be saved under'),
    expand: z.boolean().optional().describe('With `true`, a valid template is also given in the full form'),
    preview: z.boolean().optional().describe('With `true`, it also says what saving a valid template would do'),
  }),
  output: z.object({
    ok: z.boolean(),
    issues: z.array(issueSchema),
    template: fullFormSchema.optional(),
    preview: savePreviewSchema.optional(),
  }),
  async handler({ template: text, id, expand, preview }, { service: node, workspace }) {
    const options = { ...checkOptionsOf(node.settings), id, expand: true };
    const { template, ...result } = await node.catalog.check(workspace, text, options);
    return {
      ...result,
      template: expand ? template : undefined,
      preview: preview && template ? await previewSave(node, workspace, template) : undefined,
    };
  },
  http: {
    method: 'post',
    path: '/v1/check',
    rawBody: templateMediaTypes,
    bodyField: 'template',
    serve: async ({ input, text, run }) => Response.json(await run({ ...input, template: await text() })),
  },
});

const keys = z.array(z.string()).nullable().describe('Null where it depends on the step');
const bodySchema = z
  .object({
    key: z.string(),
    description: z.string().nullable(),
    config: z.looseObject({}).nullable().describe('A JSON Schema'),
    reads: keys,
    writes: keys,
    routes: keys,
    outputKey: z.string().nullable(),
    endsRun: z.boolean(),
    supportsDryRun: z.boolean(),
  })
  .meta({ id: 'Body' });

const listBodies = engineOperation({
  name: 'listBodies',
  summary: 'List the bodies that steps can use, on one page',
  scope: 'read',
  methodOn: 'none',
  output: pageSchema(bodySchema),
  handler: (_, { service: { settings } }) => ({
    items: [...settings.bodies].map(([key, body]) => describeBody(key, body)),
    nextCursor: null,
  }),
  http: { method: 'get', path: '/v1/bodies' },
});

const getTemplateSchema = engineOperation({
  name: 'getTemplateSchema',
  summary: "Get the JSON Schema of a template, with the extras of this engine's bodies",
  scope: 'read',
  methodOn: 'none',
  output: anyObject,
  handler: (_, { service: { settings } }) => templateEditorSchema(settings.bodies),
  http: { method: 'get', path: '/v1/schemas/template' },
});

export const authoringOperations = [check, listBodies, getTemplateSchema];
