import { z } from 'zod';
import { defineEvent, type Family } from '../../runtime/contract/family.ts';
import { Meetings } from './meetings.ts';
import { assemblePlayback } from './steps/assemble-playback.ts';
import { diarizeMeeting } from './steps/diarize.ts';
import { identifySpeakers } from './steps/identify-speakers.ts';
import { addActionItems, addDecisions, saveNotes } from './steps/outcome.ts';
import { updateTranscript } from './steps/update-transcript.ts';
import type { DiarizationOptions } from './voices/diarizer.ts';

const text = z.string();

export const meetingFamily: Family<Meetings> = {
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
  bodies: (meetings) => ({
    'meeting.diarize': diarizeMeeting(meetings),
    'meeting.identifySpeakers': identifySpeakers(meetings),
    'meeting.updateTranscript': updateTranscript(meetings),
    'meeting.assemblePlayback': assemblePlayback(meetings),
    'meeting.saveNotes': saveNotes(meetings),
    'meeting.addActionItems': addActionItems(meetings),
    'meeting.addDecisions': addDecisions(meetings),
  }),
  open: (host) => ({ services: new Meetings(host) }),
};

/** Gives the family the engine's option. */
export function meetingSetup(options: { diarization?: DiarizationOptions }): Family<undefined> {
  return {
    open(host) {
      host.servicesOf(meetingFamily).diarization = options.diarization;
      return { services: undefined };
    },
  };
}
