// The routes that help to write a template. `engine.check` and `engine.listBodies` are synchronous, so they are not
// derived from these operations.
import { z } from 'zod';
import { checkTemplate } from '../../machines/check/check.ts';
import { pageSchema } from '../../runtime/contract/schemas.ts';
import { describeBody } from '../library/describe-body.ts';
import { checkOptionsOf } from '../library/options.ts';
import { engineOperation } from './define.ts';
import { issueSchema } from './issue-schema.ts';
import { fullFormSchema, templateMediaTypes } from './template-schemas.ts';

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
  }),
  output: z.object({ ok: z.boolean(), issues: z.array(issueSchema), template: fullFormSchema.optional() }),
  handler: ({ template, id, expand }, { service: { settings } }) =>
    checkTemplate(template, { ...checkOptionsOf(settings), id, expand }),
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

export const authoringOperations = [check, listBodies];
