// Each of these bodies checks its own part of the outcome before it stores anything, so a bad part spoils no other.
import { z } from 'zod';
import type { BodyContext } from '../../plugin-api.ts';
import { readShaped } from '../../plugin-api.ts';
import type { KeyedMeeting, Meetings } from '../meetings.ts';
import { deleteItem, type ItemList, insertItem, listItems, putNotes } from '../queries/outcomes.ts';
import { meetingStep } from './meeting-step.ts';

interface Item {
  text: string;
  owner?: string | null;
}

const outcome = 'meeting_outcome';
const text = z.string().trim().min(1);
const maxItems = 1000;
const notes = z.object({ summary: text, enhancedNotes: z.string() });
const actions = z.object({
  actionItems: z.array(z.object({ text, owner: z.string().trim().nullish() })).max(maxItems),
});
const decisions = z.object({ decisions: z.array(text).max(maxItems) });

export const saveNotes = meetingStep({
  description: 'Stores the summary and the enhanced notes of meeting_outcome.',
  reads: [outcome],
  async run(ctx, meetings, { id }) {
    const given = readShaped(ctx, outcome, notes);
    await meetings.change(ctx.workspaceId, id, ({ orm }, { key }) => putNotes(orm, key, given));
  },
});

export const addActionItems = meetingStep({
  description: 'Stores the action items of meeting_outcome, and keeps those that a person added, edited or ticked.',
  reads: [outcome],
  async run(ctx, meetings, meeting) {
    const items = readShaped(ctx, outcome, actions).actionItems.map(({ text, owner }) => ({
      text,
      owner: owner || null,
    }));
    await replaceItems(ctx, meetings, meeting, 'actionItems', items);
  },
});

export const addDecisions = meetingStep({
  description: 'Stores the decisions of meeting_outcome, and keeps those that a person added or edited.',
  reads: [outcome],
  async run(ctx, meetings, meeting) {
    const items = readShaped(ctx, outcome, decisions).decisions.map((text) => ({ text }));
    await replaceItems(ctx, meetings, meeting, 'decisions', items);
  },
});

const plain = (words: string | null | undefined): string => (words ?? '').trim().replace(/\s+/g, ' ').toLowerCase();

/** Two people may be given the same thing to do, so owners tell items apart where both have one. */
function isSame(a: Item, b: Item): boolean {
  return plain(a.text) === plain(b.text) && (!a.owner || !b.owner || plain(a.owner) === plain(b.owner));
}

/** Replaces the items of an earlier outcome. An item that both outcomes have keeps its id. */
function replaceItems(
  { workspaceId }: BodyContext,
  meetings: Meetings,
  { id }: KeyedMeeting,
  list: ItemList,
  items: readonly Item[],
): Promise<void> {
  const byOrigin = new Map(items.map((item) => [`${plain(item.owner)}\n${plain(item.text)}`, item]));
  return meetings.change(workspaceId, id, async ({ orm }, { key }) => {
    const rows = await listItems(orm, list, key);
    for (const row of rows) if (!row.kept && !byOrigin.has(row.origin ?? '')) await deleteItem(orm, list, key, row.id);
    for (const [origin, item] of byOrigin) {
      if (rows.some((row) => row.origin === origin || (row.kept && isSame(row, item)))) continue;
      await insertItem(orm, list, key, { ...item, origin, kept: false });
    }
  });
}
