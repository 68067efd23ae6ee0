// What the meetings' operations return, each with its schema for the OpenAPI document.
import { z } from 'zod';
import type { Meetings } from '../meetings.ts';
import type { ActionItem, Decision, Meeting, MeetingSummary } from '../methods.ts';
import type { MeetingRow } from '../queries/meetings.ts';
import { findNotes, type ItemRow, listItems } from '../queries/outcomes.ts';
import { listSpeakers } from '../queries/voices.ts';

const textOrNull = z.string().nullable();

const itemFields = { id: z.string(), text: z.string(), kept: z.boolean() };
export const decisionSchema = z.object(itemFields).meta({ id: 'Decision' });
export const actionItemSchema = z
  .object({ ...itemFields, owner: textOrNull, done: z.boolean() })
  .meta({ id: 'ActionItem' });

export const summarySchema = z.object({
  id: z.string(),
  title: z.string(),
  userNotes: z.string(),
  summaryInstructions: z.string(),
  createdAt: z.iso.datetime(),
  stoppedAt: z.iso.datetime().nullable(),
});

export const meetingSchema = summarySchema
  .extend({
    summary: textOrNull,
    enhancedNotes: textOrNull,
    actionItems: z.array(actionItemSchema),
    decisions: z.array(decisionSchema),
    speakers: z.array(z.object({ label: z.string(), name: textOrNull, hasEmbedding: z.boolean() })),
    audio: z.object({ me: textOrNull, them: textOrNull, playback: textOrNull }),
  })
  .meta({ id: 'Meeting' });

export async function readMeeting(meetings: Meetings, workspace: string, id: string): Promise<Meeting> {
  const { orm, recordings } = meetings;
  const { key, ...row } = await meetings.require(workspace, id);
  const notes = await findNotes(orm, key);
  const speakers = await listSpeakers(orm, key);
  return {
    ...viewSummary(row),
    summary: notes?.summary ?? null,
    enhancedNotes: notes?.enhancedNotes ?? null,
    actionItems: (await listItems(orm, 'actionItems', key)).map(viewActionItem),
    decisions: (await listItems(orm, 'decisions', key)).map(viewDecision),
    speakers: speakers.map(({ label, name, embedding }) => ({ label, name, hasEmbedding: embedding !== null })),
    audio: {
      me: recordings.find(row.id, 'me'),
      them: recordings.find(row.id, 'them'),
      playback: recordings.find(row.id, 'playback'),
    },
  };
}

export function viewSummary({ workspace, createdAt, stoppedAt, ...meeting }: MeetingRow): MeetingSummary {
  return { ...meeting, createdAt: createdAt.toISOString(), stoppedAt: stoppedAt?.toISOString() ?? null };
}

export function viewDecision({ id, text, kept }: ItemRow): Decision {
  return { id, text, kept };
}

export function viewActionItem({ id, text, kept, owner, done }: ItemRow): ActionItem {
  return { id, text, kept, owner: owner ?? null, done: done ?? false };
}
