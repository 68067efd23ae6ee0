import { and, eq, gt } from 'drizzle-orm';
import type { Orm } from '../../plugin-api.ts';
import { meetingSpeakers, voiceProfiles } from '../tables.ts';
import { inMeeting, type MeetingKey } from './meetings.ts';

export type SpeakerRow = Pick<typeof meetingSpeakers.$inferSelect, 'label' | 'name' | 'embedding'>;
export type VoiceProfileRow = typeof voiceProfiles.$inferSelect;

/** Orders speakers by label, with `Person 2` before `Person 10`. */
export async function listSpeakers(orm: Orm, key: MeetingKey): Promise<SpeakerRow[]> {
  const { label, name, embedding } = meetingSpeakers;
  const rows = await orm
    .select({ label, name, embedding })
    .from(meetingSpeakers)
    .where(inMeeting(meetingSpeakers, key));
  const byLabel = new Intl.Collator('en', { numeric: true });
  return rows.sort((a, b) => byLabel.compare(a.label, b.label));
}

/** Adds the speaker, or changes the fields that are given. */
export async function putSpeaker(
  orm: Orm,
  key: MeetingKey,
  speaker: Partial<SpeakerRow> & { label: string },
): Promise<void> {
  const { workspace, meetingId, label } = meetingSpeakers;
  await orm
    .insert(meetingSpeakers)
    .values({ ...key, ...speaker })
    .onConflictDoUpdate({ target: [workspace, meetingId, label], set: speaker });
}

export async function deleteSpeakers(orm: Orm, key: MeetingKey): Promise<void> {
  await orm.delete(meetingSpeakers).where(inMeeting(meetingSpeakers, key));
}

export async function insertVoiceProfile(orm: Orm, row: typeof voiceProfiles.$inferInsert): Promise<VoiceProfileRow> {
  return (await orm.insert(voiceProfiles).values(row).returning())[0] as VoiceProfileRow;
}

/** Lists the profiles oldest first. Without a page, it lists them all. */
export function listVoiceProfiles(
  orm: Orm,
  workspace: string,
  page?: { after?: string; limit: number },
): Promise<VoiceProfileRow[]> {
  const query = orm
    .select()
    .from(voiceProfiles)
    .where(and(eq(voiceProfiles.workspace, workspace), page?.after ? gt(voiceProfiles.id, page.after) : undefined))
    .orderBy(voiceProfiles.id);
  return page ? query.limit(page.limit) : query;
}

export async function deleteVoiceProfile(
  orm: Orm,
  workspace: string,
  id: string,
): Promise<VoiceProfileRow | undefined> {
  const where = and(eq(voiceProfiles.workspace, workspace), eq(voiceProfiles.id, id));
  return (await orm.delete(voiceProfiles).where(where).returning())[0];
}
