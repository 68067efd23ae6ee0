import { z } from 'zod';
import { defineEvent, definePlugin, packageFile } from '../plugin-api.ts';
import { Meetings } from './meetings.ts';
import type { DiarizationOptions } from './methods.ts';
import { meetingOperations } from './operations/index.ts';
import { assemblePlayback } from './steps/assemble-playback.ts';
import { diarizeMeeting } from './steps/diarize.ts';
import { identifySpeakers } from './steps/identify-speakers.ts';
import { addActionItems, addDecisions, saveNotes } from './steps/outcome.ts';
import { updateTranscript } from './steps/update-transcript.ts';
import * as tables from './tables.ts';
import { diarizationSchema } from './voices/diarizer.ts';

const text = z.string();

export const meetingsPlugin = definePlugin<Meetings, { diarization?: DiarizationOptions }, typeof meetingOperations>({
  name: 'meetings',
  tables: Object.values(tables),
  options: z.strictObject({ diarization: diarizationSchema().optional() }),
  events: {
    MeetingRecordingStopped: defineEvent({
      data: z.object({
        meeting_id: text.min(1),
        title: text,
        user_notes: text,
        transcript: text,
        summary_instructions: text,
      }),
      dedupKey: (data) => data.meeting_id,
    }),
  },
  templates: [{ file: packageFile('bodies/meeting/templates/meeting_summary.yaml') }],
  bodies: (meetings) => ({
    'meeting.diarize': diarizeMeeting(meetings),
    'meeting.identifySpeakers': identifySpeakers(meetings),
    'meeting.updateTranscript': updateTranscript(meetings),
    'meeting.assemblePlayback': assemblePlayback(meetings),
    'meeting.saveNotes': saveNotes(meetings),
    'meeting.addActionItems': addActionItems(meetings),
    'meeting.addDecisions': addDecisions(meetings),
  }),
  operations: meetingOperations,
  open: (host, { diarization }) => ({ services: new Meetings(host, diarization) }),
});
