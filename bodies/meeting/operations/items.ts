// The operations with which a person edits a meeting's action items and decisions.
import { z } from 'zod';
import { lookupId, type OperationContext, requireRecord } from '../../plugin-api.ts';
import type { Meetings } from '../meetings.ts';
import {
  deleteItem,
  type ItemFields,
  type ItemList,
  type ItemRow,
  insertItem,
  updateItem,
} from '../queries/outcomes.ts';
import { refuseIfTooLarge } from '../queries/size.ts';
import { meetingOperation } from './define.ts';
import { actionItemChange, newActionItem, newDecision } from './inputs.ts';
import { actionItemSchema, decisionSchema, viewActionItem, viewDecision } from './outputs.ts';

type Context = OperationContext<Meetings>;

const itemNouns = { actionItems: 'action item', decisions: 'decision' };

const addActionItem = meetingOperation({
  name: 'addActionItem',
  summary: 'Add an action item',
  scope: 'run',
  input: z.strictObject({ id: lookupId, item: newActionItem }),
  positional: ['id', 'item'],
  output: actionItemSchema,
  handler: async ({ id, item }, context) => viewActionItem(await add(context, 'actionItems', id, item)),
  http: { method: 'post', path: '/v1/meetings/{id}/action-items', status: 201, bodyField: 'item' },
});

const updateActionItem = meetingOperation({
  name: 'updateActionItem',
  summary: 'Edit or tick an action item',
  scope: 'run',
  input: z.strictObject({ id: lookupId, itemId: lookupId, item: actionItemChange }),
  positional: ['id', 'itemId', 'item'],
  output: actionItemSchema,
  handler: async ({ id, itemId, item }, context) =>
    viewActionItem(await edit(context, 'actionItems', id, itemId, item)),
  http: { method: 'patch', path: '/v1/meetings/{id}/action-items/{itemId}', bodyField: 'item' },
});

const deleteActionItem = meetingOperation({
  name: 'deleteActionItem',
  summary: 'Delete an action item',
  scope: 'run',
  input: z.strictObject({ id: lookupId, itemId: lookupId }),
  positional: ['id', 'itemId'],
  handler: ({ id, itemId }, context) => remove(context, 'actionItems', id, itemId),
  http: { method: 'delete', path: '/v1/meetings/{id}/action-items/{itemId}' },
});

const addDecision = meetingOperation({
  name: 'addDecision',
  summary: 'Add a decision',
  scope: 'run',
  input: z.strictObject({ id: lookupId, decision: newDecision }),
  positional: ['id', 'decision'],
  output: decisionSchema,
  handler: async ({ id, decision }, context) => viewDecision(await add(context, 'decisions', id, decision)),
  http: { method: 'post', path: '/v1/meetings/{id}/decisions', status: 201, bodyField: 'decision' },
});

const updateDecision = meetingOperation({
  name: 'updateDecision',
  summary: 'Edit a decision',
  scope: 'run',
  input: z.strictObject({ id: lookupId, itemId: lookupId, decision: newDecision }),
  positional: ['id', 'itemId', 'decision'],
  output: decisionSchema,
  handler: async ({ id, itemId, decision }, context) =>
    viewDecision(await edit(context, 'decisions', id, itemId, decision)),
  http: { method: 'patch', path: '/v1/meetings/{id}/decisions/{itemId}', bodyField: 'decision' },
});

const deleteDecision = meetingOperation({
  name: 'deleteDecision',
  summary: 'Delete a decision',
  scope: 'run',
  input: z.strictObject({ id: lookupId, itemId: lookupId }),
  positional: ['id', 'itemId'],
  handler: ({ id, itemId }, context) => remove(context, 'decisions', id, itemId),
  http: { method: 'delete', path: '/v1/meetings/{id}/decisions/{itemId}' },
});

export const itemOperations = [
  addActionItem,
  updateActionItem,
  deleteActionItem,
  addDecision,
  updateDecision,
  deleteDecision,
];

function add(
  { service, workspace }: Context,
  list: ItemList,
  meetingId: string,
  item: Pick<ItemFields, 'text' | 'owner'>,
): Promise<ItemRow> {
  return service.change(workspace, meetingId, async ({ orm }, { key }) => {
    const row = await insertItem(orm, list, key, { ...item, origin: null, kept: true });
    await refuseIfTooLarge(orm, key, list);
    return row;
  });
}

function edit(
  { service, workspace }: Context,
  list: ItemList,
  meetingId: string,
  id: string,
  change: Partial<ItemFields>,
): Promise<ItemRow> {
  return service.change(workspace, meetingId, async ({ orm }, { key }) => {
    const row = await requireRecord(itemNouns[list], id, () =>
      updateItem(orm, list, key, id, { ...change, kept: true }),
    );
    if (change.text !== undefined) await refuseIfTooLarge(orm, key, list);
    return row;
  });
}

function remove({ service, workspace }: Context, list: ItemList, meetingId: string, id: string): Promise<void> {
  return service.change(workspace, meetingId, async ({ orm }, { key }) => {
    await requireRecord(itemNouns[list], id, () => deleteItem(orm, list, key, id));
  });
}
