import { Readable } from 'node:stream';
import { v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import type { Bytes } from '../../bodies/meeting/audio/recordings.ts';
import { meetingsPlugin } from '../../bodies/meeting/plugin.ts';
import {
  addSegments,
  deleteMeeting,
  insertMeeting,
  listMeetings,
  type MeetingRow,
  updateMeeting,
} from '../../bodies/meeting/queries/meetings.ts';
import {
  deleteItem,
  findNotes,
  type ItemFields,
  type ItemList,
  type ItemRow,
  insertItem,
  listItems,
  updateItem,
} from '../../bodies/meeting/queries/outcomes.ts';
import {
  deleteVoiceProfile,
  insertVoiceProfile,
  listSpeakers,
  listVoiceProfiles,
  putSpeaker,
  type VoiceProfileRow,
} from '../../bodies/meeting/queries/voices.ts';
import { readTranscript, speakerLabel } from '../../bodies/meeting/transcript.ts';
import { channels } from '../../bodies/meeting/values.ts';
import { requireRecord } from '../../bodies/require-record.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { ActionItem, Decision, Meeting, MeetingMethods, MeetingSummary, VoiceProfile } from '../meetings.ts';
import * as fields from './meeting-fields.ts';
import { parseArgument } from './options.ts';
import { idPage, pageOf } from './paging.ts';

const itemNouns = { actionItems: 'action item', decisions: 'decision' };
const someBytes = z.custom<Uint8Array | Bytes>(
  (given) => typeof given === 'object' && given !== null && (Symbol.asyncIterator in given || Symbol.iterator in given),
  'Expected bytes, or a stream of them',
);

export function meetingMethods({ settings }: Node, workspace: string): MeetingMethods {
  const meetings = settings.plugins.servicesOf(meetingsPlugin);
  const { orm, recordings } = meetings;

  const getMeeting = async (given: string): Promise<Meeting> => {
    const { key, ...row } = await meetings.require(workspace, given);
    const { id } = row;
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
        me: recordings.find(id, 'me'),
        them: recordings.find(id, 'them'),
        playback: recordings.find(id, 'playback'),
      },
    };
  };
  const add = (list: ItemList, meetingId: string, item: Pick<ItemFields, 'text' | 'owner'>): Promise<ItemRow> =>
    meetings.change(workspace, meetingId, ({ orm }, { key }) =>
      insertItem(orm, list, key, { ...item, origin: null, kept: true }),
    );
  const edit = (list: ItemList, meetingId: string, id: string, change: Partial<ItemFields>): Promise<ItemRow> =>
    meetings.change(workspace, meetingId, ({ orm }, { key }) =>
      requireRecord(itemNouns[list], id, () => updateItem(orm, list, key, id, { ...change, kept: true })),
    );
  const remove = (list: ItemList, meetingId: string, id: string): Promise<void> =>
    meetings.change(workspace, meetingId, async ({ orm }, { key }) => {
      await requireRecord(itemNouns[list], id, () => deleteItem(orm, list, key, id));
    });

  return {
    getMeeting,
    async createMeeting(given) {
      const { title, userNotes = '', summaryInstructions = '' } = parseArgument(fields.newMeeting, given, 'meeting');
      const id = timeOrderedId();
      await insertMeeting(orm, { workspace, id, title, userNotes, summaryInstructions });
      return getMeeting(id);
    },
    async listMeetings(query) {
      const { limit, cursor } = parseArgument(idPage, query ?? {}, 'query');
      return pageOf((await listMeetings(orm, workspace, limit + 1, cursor)).map(viewSummary), limit, ({ id }) => id);
    },
    async updateMeeting(id, given) {
      const change = parseArgument(fields.meetingChange, given, 'meeting');
      await meetings.change(workspace, id, ({ orm }, { key }) => updateMeeting(orm, key, change));
      return getMeeting(id);
    },
    async deleteMeeting(id) {
      const { key } = await meetings.require(workspace, id);
      // After a crash between the two, the meeting is still there to be deleted again.
      await recordings.remove(key.meetingId);
      await deleteMeeting(orm, key);
    },
    async addSegments(id, given) {
      const segments = parseArgument(fields.segmentList, given, 'segments');
      return { added: await meetings.change(workspace, id, ({ orm }, { key }) => addSegments(orm, key, segments)) };
    },
    getTranscript: async (id) => readTranscript(orm, (await meetings.require(workspace, id)).key),
    async putAudio(id, channel, given) {
      const wav = parseArgument(someBytes, given, 'audio');
      // A file that will not open says so before anything reads it, and unheard that ends the process. Reading throws it.
      const stream = wav instanceof Readable ? wav.on('error', () => {}) : undefined;
      try {
        const meeting = await meetings.require(workspace, id);
        await recordings.put(
          meeting.id,
          parseArgument(z.enum(channels), channel, 'channel'),
          wav instanceof Uint8Array ? [wav] : wav,
        );
      } finally {
        // After a refusal nothing has read it, and so nothing has closed its file.
        stream?.destroy();
      }
      return getMeeting(id);
    },
    async stopRecording(id) {
      await meetings.stop(workspace, id);
      return getMeeting(id);
    },

    async putSpeaker(id, label, given) {
      const speaker = {
        ...parseArgument(fields.speakerChange, given, 'speaker'),
        label: parseArgument(speakerLabel, label, 'label'),
      };
      await meetings.change(workspace, id, ({ orm }, { key }) => putSpeaker(orm, key, speaker));
      return getMeeting(id);
    },
    async createVoiceProfile(given) {
      const { name, meetingId, speaker } = parseArgument(fields.newVoiceProfile, given, 'voice profile');
      const { key } = await meetings.require(workspace, meetingId);
      const embedding = (await listSpeakers(orm, key)).find(({ label }) => label === speaker)?.embedding;
      if (!embedding)
        throw new RunchartError('not-found', `This meeting has no speaker "${speaker}" with an embedding`);
      return viewProfile(await insertVoiceProfile(orm, { workspace, id: timeOrderedId(), name, embedding }));
    },
    async listVoiceProfiles(query) {
      const { limit, cursor } = parseArgument(idPage, query ?? {}, 'query');
      const rows = await listVoiceProfiles(orm, workspace, { after: cursor, limit: limit + 1 });
      return pageOf(rows.map(viewProfile), limit, ({ id }) => id);
    },
    async deleteVoiceProfile(id) {
      await requireRecord('voice profile', id, () => deleteVoiceProfile(orm, workspace, id));
    },

    addActionItem: async (meetingId, item) =>
      viewActionItem(await add('actionItems', meetingId, parseArgument(fields.newActionItem, item, 'action item'))),
    updateActionItem: async (meetingId, id, change) =>
      viewActionItem(
        await edit('actionItems', meetingId, id, parseArgument(fields.actionItemChange, change, 'action item')),
      ),
    deleteActionItem: (meetingId, id) => remove('actionItems', meetingId, id),
    addDecision: async (meetingId, decision) =>
      viewDecision(await add('decisions', meetingId, parseArgument(fields.newDecision, decision, 'decision'))),
    updateDecision: async (meetingId, id, change) =>
      viewDecision(await edit('decisions', meetingId, id, parseArgument(fields.newDecision, change, 'decision'))),
    deleteDecision: (meetingId, id) => remove('decisions', meetingId, id),
  };
}

function viewSummary({ workspace, createdAt, stoppedAt, ...meeting }: MeetingRow): MeetingSummary {
  return { ...meeting, createdAt: createdAt.toISOString(), stoppedAt: stoppedAt?.toISOString() ?? null };
}

function viewDecision({ id, text, kept }: ItemRow): Decision {
  return { id, text, kept };
}

function viewActionItem(row: ItemRow): ActionItem {
  return { ...viewDecision(row), owner: row.owner ?? null, done: row.done ?? false };
}

function viewProfile({ id, name, createdAt }: VoiceProfileRow): VoiceProfile {
  return { id, name, createdAt: createdAt.toISOString() };
}
