import { z } from '@hono/zod-openapi';
import { actionItemChange, newActionItem, newDecision } from '../../library/meeting-fields.ts';
import { defineRoute, json, type Route } from '../route.ts';

const item = { id: z.string(), text: z.string(), kept: z.boolean() };
export const decisionSchema = z.object(item).openapi('Decision');
export const actionItemSchema = z
  .object({ ...item, owner: z.string().nullable(), done: z.boolean() })
  .openapi('ActionItem');

export const meetingItemRoutes: Route[] = [
  defineRoute({
    operationId: 'addActionItem',
    method: 'post',
    path: '/v1/meetings/{id}/action-items',
    summary: 'Add an action item',
    scope: 'run',
    body: newActionItem,
    responses: { 201: json('The action item', actionItemSchema) },
    handle: async ({ workspace, params, body }) =>
      Response.json(await workspace.addActionItem(params.id, body), { status: 201 }),
  }),

  defineRoute({
    operationId: 'updateActionItem',
    method: 'patch',
    path: '/v1/meetings/{id}/action-items/{itemId}',
    summary: 'Edit or tick an action item',
    scope: 'run',
    body: actionItemChange,
    responses: { 200: json('The action item', actionItemSchema) },
    handle: async ({ workspace, params, body }) =>
      Response.json(await workspace.updateActionItem(params.id, params.itemId, body)),
  }),

  defineRoute({
    operationId: 'deleteActionItem',
    method: 'delete',
    path: '/v1/meetings/{id}/action-items/{itemId}',
    summary: 'Delete an action item',
    scope: 'run',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteActionItem(params.id, params.itemId);
      return c.body(null, 204);
    },
  }),

  defineRoute({
    operationId: 'addDecision',
    method: 'post',
    path: '/v1/meetings/{id}/decisions',
    summary: 'Add a decision',
    scope: 'run',
    body: newDecision,
    responses: { 201: json('The decision', decisionSchema) },
    handle: async ({ workspace, params, body }) =>
      Response.json(await workspace.addDecision(params.id, body), { status: 201 }),
  }),

  defineRoute({
    operationId: 'updateDecision',
    method: 'patch',
    path: '/v1/meetings/{id}/decisions/{itemId}',
    summary: 'Edit a decision',
    scope: 'run',
    body: newDecision,
    responses: { 200: json('The decision', decisionSchema) },
    handle: async ({ workspace, params, body }) =>
      Response.json(await workspace.updateDecision(params.id, params.itemId, body)),
  }),

  defineRoute({
    operationId: 'deleteDecision',
    method: 'delete',
    path: '/v1/meetings/{id}/decisions/{itemId}',
    summary: 'Delete a decision',
    scope: 'run',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteDecision(params.id, params.itemId);
      return c.body(null, 204);
    },
  }),
];
