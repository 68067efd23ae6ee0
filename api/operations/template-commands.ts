// The operations that save, switch or delete a template.
import { z } from 'zod';
import type { OperationRequest } from '../../runtime/contract/operation-route.ts';
import { lookupId } from '../../runtime/contract/schemas.ts';
import type { SavedTemplate } from '../engine.ts';
import { byId, engineOperation } from './define.ts';
import { issueSchema } from './issue-schema.ts';
import { json } from './responses.ts';
import { templateMediaTypes, templateSchema } from './template-schemas.ts';
import { getTemplate } from './templates.ts';

/** Both routes of `putTemplate` answer with the whole template, where the method gives only its id and version. */
const savingRoute = {
  rawBody: templateMediaTypes,
  bodyField: 'template' as const,
  responses: {
    200: json('The template, with its warnings', templateSchema.and(z.object({ warnings: z.array(issueSchema) }))),
  },
  async serve({
    input,
    text,
    run,
    call,
  }: OperationRequest<{ template: string | object; id?: string }, Promise<SavedTemplate>>): Promise<Response> {
    const { id, version, warnings } = await run({ ...input, template: await text() });
    return Response.json({ ...(await call(getTemplate, { id, version })), warnings });
  },
};

const putTemplate = engineOperation({
  name: 'putTemplate',
  summary: 'Save a template under this id',
  scope: 'admin',
  input: z.object({
    template: z.custom<string | object>(),
    id: lookupId.optional(),
    ifVersion: z
      .int32()
      .min(0)
      .optional()
      .describe('Refuses the save unless this is the stored version, or 0 for none'),
    keepSwitch: z.boolean().optional().describe('Leaves the template on or off, unless `isEnabled` has been edited'),
  }),
  positional: ['template'],
  async handler({ template, ...options }, { service: { catalog, queues, retention, triggers }, workspace }) {
    const saved = await catalog.save(workspace, template, options);
    // A new version may allow more runs at once, so queued runs may be able to start.
    if (saved.version > 1) void queues.admit(workspace, saved.id);
    // Its schedule may also be due earlier than the trigger timer expects.
    triggers.poll();
    retention.reschedule();
    return saved;
  },
  http: [
    {
      ...savingRoute,
      method: 'post',
      path: '/v1/templates',
      operationId: 'saveTemplate',
      summary: 'Save a template under the id that it states',
      async remote({ template, id, ifVersion, keepSwitch }, send) {
        const body = typeof template === 'string' ? template : JSON.stringify(template);
        const request = { body, query: { ifVersion, keepSwitch } };
        const reply = await send(
          id === undefined ? request : { method: 'put', path: '/v1/templates/{id}', params: { id }, ...request },
        );
        const saved = reply.body as SavedTemplate;
        return { id: saved.id, version: saved.version, warnings: saved.warnings };
      },
    },
    { ...savingRoute, method: 'put', path: '/v1/templates/{id}' },
  ],
});

const setTemplateEnabled = engineOperation({
  name: 'setTemplateEnabled',
  summary: 'Turn a template on or off',
  scope: 'admin',
  input: byId.extend({ isEnabled: z.boolean() }),
  positional: ['id', 'isEnabled'],
  handler: ({ id, isEnabled }, { service: { catalog }, workspace }) =>
    catalog.change(workspace, id, { enabled: isEnabled }),
  http: {
    method: 'patch',
    path: '/v1/templates/{id}',
    responses: { 200: json('The template', templateSchema) },
    async serve({ input, run, call }) {
      await run(input);
      return Response.json(await call(getTemplate, { id: input.id }));
    },
  },
});

const deleteTemplate = engineOperation({
  name: 'deleteTemplate',
  summary: 'Delete a template. Its runs are kept, and go on',
  scope: 'admin',
  input: byId,
  positional: ['id'],
  handler: ({ id }, { service: { catalog }, workspace }) => catalog.change(workspace, id, { deleted: true }),
  http: { method: 'delete', path: '/v1/templates/{id}' },
});

export const templateCommandOperations = [putTemplate, setTemplateEnabled, deleteTemplate];
