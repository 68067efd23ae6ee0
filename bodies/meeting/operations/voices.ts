import { v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import { idPage, lookupId, pageOf, pageSchema, RunchartError, requireRecord } from '../../plugin-api.ts';
import type { VoiceProfile } from '../methods.ts';
import { refuseIfTooLarge } from '../queries/size.ts';
import * as queries from '../queries/voices.ts';
import { speakerLabel } from '../transcript.ts';
import { meetingOperation } from './define.ts';
import { newVoiceProfile, speakerChange } from './inputs.ts';
import { meetingSchema, readMeeting } from './outputs.ts';

const profileSchema = z
  .object({ id: z.string(), name: z.string(), createdAt: z.iso.datetime() })
  .meta({ id: 'VoiceProfile' });

const putSpeaker = meetingOperation({
  name: 'putSpeaker',
  summary: 'Name a speaker, or give its embedding',
  scope: 'run',
  input: z.strictObject({ id: lookupId, speaker: speakerChange, label: speakerLabel }),
  positional: ['id', 'label', 'speaker'],
  output: meetingSchema,
  async handler({ id, label, speaker }, { service: meetings, workspace }) {
    await meetings.change(workspace, id, async ({ orm }, { key }) => {
      await queries.putSpeaker(orm, key, { ...speaker, label });
      await refuseIfTooLarge(orm, key, 'speakers');
    });
    return readMeeting(meetings, workspace, id);
  },
  http: { method: 'put', path: '/v1/meetings/{id}/speakers/{label}', bodyField: 'speaker' },
});

const listVoiceProfiles = meetingOperation({
  name: 'listVoiceProfiles',
  summary: 'List the voice profiles, oldest first',
  scope: 'read',
  input: idPage,
  output: pageSchema(profileSchema),
  async handler({ limit, cursor }, { service: meetings, workspace }) {
    const rows = await queries.listVoiceProfiles(meetings.orm, workspace, { after: cursor, limit: limit + 1 });
    return pageOf(rows.map(viewProfile), limit, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/voice-profiles' },
});

const createVoiceProfile = meetingOperation({
  name: 'createVoiceProfile',
  summary: "Make a voice profile from a meeting's speaker",
  scope: 'run',
  input: z.strictObject({ profile: newVoiceProfile }),
  positional: ['profile'],
  output: profileSchema,
  async handler({ profile: { name, meetingId, speaker } }, { service: meetings, workspace }) {
    const { key } = await meetings.require(workspace, meetingId);
    const embedding = (await queries.listSpeakers(meetings.orm, key)).find(({ label }) => label === speaker)?.embedding;
    if (!embedding) throw new RunchartError('not-found', `This meeting has no speaker "${speaker}" with an embedding`);
    return viewProfile(
      await queries.insertVoiceProfile(meetings.orm, { workspace, id: timeOrderedId(), name, embedding }),
    );
  },
  http: { method: 'post', path: '/v1/voice-profiles', status: 201, bodyField: 'profile' },
});

const deleteVoiceProfile = meetingOperation({
  name: 'deleteVoiceProfile',
  summary: 'Delete a voice profile',
  scope: 'admin',
  input: z.strictObject({ id: lookupId }),
  positional: ['id'],
  async handler({ id }, { service: meetings, workspace }) {
    await requireRecord('voice profile', id, () => queries.deleteVoiceProfile(meetings.orm, workspace, id));
  },
  http: { method: 'delete', path: '/v1/voice-profiles/{id}' },
});

export const voiceOperations = [putSpeaker, listVoiceProfiles, createVoiceProfile, deleteVoiceProfile];

function viewProfile({ id, name, createdAt }: queries.VoiceProfileRow): VoiceProfile {
  return { id, name, createdAt: createdAt.toISOString() };
}
