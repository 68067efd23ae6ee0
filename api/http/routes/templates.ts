import { z } from '@hono/zod-openapi';
import { readText } from '../request.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { anyObject, issueSchema, pageOf, pageQuery } from '../schemas.ts';

const fullFormSchema = z.looseObject({ id: z.string(), name: z.string(), steps: z.array(anyObject) });
const templateSchema = fullFormSchema.extend({ version: z.int(), isEnabled: z.boolean() }).openapi('Template');

const saved = json('The template, with its warnings', templateSchema.extend({ warnings: z.array(issueSchema) }));
const versionQuery = z.strictObject({
  version: z.coerce.number().pipe(z.int32().min(1)).optional().describe('Default: the latest'),
});

/** Both go to the engine as text, so that their issues have lines and columns. */
const textBody = ['application/yaml', 'application/json'];

export const templateRoutes: Route[] = [
  defineRoute({
    operationId: 'listTemplates',
    method: 'get',
    path: '/v1/templates',
    summary: 'List the templates',
    scope: 'read',
    query: pageQuery.extend({
      builtIn: z.stringbool().optional().describe('Only the built-in ones that nobody has edited, or only the others'),
    }),
    responses: { 200: json('A page of templates', pageOf(templateSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listTemplates(query)),
  }),

  defineRoute({
    operationId: 'saveTemplate',
    method: 'post',
    path: '/v1/templates',
    summary: 'Save a template under the id that it states',
    scope: 'admin',
    textBody,
    responses: { 200: saved },
    async handle({ c, engine, workspace }) {
      const { id, version, warnings } = await workspace.putTemplate(await readText(c, engine.limits));
      return Response.json({ ...(await workspace.getTemplate(id, { version })), warnings });
    },
  }),

  defineRoute({
    operationId: 'putTemplate',
    method: 'put',
    path: '/v1/templates/{id}',
    summary: 'Save a template under this id',
    scope: 'admin',
    textBody,
    responses: { 200: saved },
    async handle({ c, engine, workspace, params: { id } }) {
      const { version, warnings } = await workspace.putTemplate(await readText(c, engine.limits), { id });
      return Response.json({ ...(await workspace.getTemplate(id, { version })), warnings });
    },
  }),

  defineRoute({
    operationId: 'checkTemplate',
    method: 'post',
    path: '/v1/check',
    summary: 'Validate a template, explore its paths and prove its rules, without saving it',
    scope: 'admin',
    textBody,
    query: z.strictObject({
      id: z.string().optional().describe('The id that it would be saved under'),
      expand: z.stringbool().optional().describe('With `true`, a valid template is also given in the full form'),
    }),
    responses: {
      200: json(
        'What was found',
        z.object({ ok: z.boolean(), issues: z.array(issueSchema), template: fullFormSchema.optional() }),
      ),
    },
    handle: async ({ c, engine, query }) => Response.json(engine.check(await readText(c, engine.limits), query)),
  }),

  defineRoute({
    operationId: 'getTemplate',
    method: 'get',
    path: '/v1/templates/{id}',
    summary: 'Get a template in the full form',
    scope: 'read',
    query: versionQuery,
    responses: { 200: json('The template', templateSchema) },
    handle: async ({ workspace, params, query }) => Response.json(await workspace.getTemplate(params.id, query)),
  }),

  defineRoute({
    operationId: 'getTemplateSource',
    method: 'get',
    path: '/v1/templates/{id}/source',
    summary: 'Get a template as its author wrote it',
    scope: 'read',
    responses: { 200: json('The text that it was last saved as', z.object({ text: z.string() })) },
    handle: async ({ workspace, params }) => Response.json({ text: await workspace.getTemplateSource(params.id) }),
  }),

  defineRoute({
    operationId: 'getRunTemplate',
    method: 'get',
    path: '/v1/runs/{id}/template',
    summary: 'Get the version of the template that a run follows, also once the template has been deleted',
    scope: 'read',
    responses: { 200: json('The full form', fullFormSchema) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getRunTemplate(params.id)),
  }),

  defineRoute({
    operationId: 'setTemplateEnabled',
    method: 'patch',
    path: '/v1/templates/{id}',
    summary: 'Turn a template on or off',
    scope: 'admin',
    body: z.strictObject({ isEnabled: z.boolean() }),
    responses: { 200: json('The template', templateSchema) },
    async handle({ workspace, params, body }) {
      await workspace.setTemplateEnabled(params.id, body.isEnabled);
      return Response.json(await workspace.getTemplate(params.id));
    },
  }),

  defineRoute({
    operationId: 'deleteTemplate',
    method: 'delete',
    path: '/v1/templates/{id}',
    summary: 'Delete a template. Its runs are kept, and go on',
    scope: 'admin',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteTemplate(params.id);
      return c.body(null, 204);
    },
  }),

  defineRoute({
    operationId: 'getMachine',
    method: 'get',
    path: '/v1/templates/{id}/machine',
    summary: "Get the config of the template's XState machine",
    scope: 'read',
    query: versionQuery,
    responses: { 200: json("The machine's config", anyObject) },
    handle: async ({ workspace, params, query }) => Response.json(await workspace.getMachine(params.id, query)),
  }),
];
