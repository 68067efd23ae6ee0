import type { Change, Orm, PluginHost } from '../plugin-api.ts';
import { requireRecord } from '../plugin-api.ts';
import { Recordings } from './audio/recordings.ts';
import type { DiarizationOptions } from './methods.ts';
import { findMeeting, lockMeeting, type MeetingKey, type MeetingRow, updateMeeting } from './queries/meetings.ts';
import { readTranscript } from './transcript.ts';

export type KeyedMeeting = MeetingRow & { key: MeetingKey };

/** Reads and changes the meetings and their recordings. It is the plugin's service. */
export class Meetings {
  readonly diarization: DiarizationOptions | undefined;
  readonly orm: Orm;
  readonly recordings: Recordings;
  readonly #host: PluginHost;

  constructor(host: PluginHost, diarization: DiarizationOptions | undefined) {
    this.diarization = diarization;
    this.orm = host.database.orm;
    this.recordings = new Recordings(host.home, host.limits);
    this.#host = host;
  }

  async require(workspace: string, meetingId: string): Promise<KeyedMeeting> {
    return keyed(await requireRecord('meeting', meetingId, () => findMeeting(this.orm, { workspace, meetingId })));
  }

  /**
   * Runs `work` in a transaction that has locked the meeting, so that a step and a person never undo each other's work.
   */
  change<Result>(
    workspace: string,
    meetingId: string,
    work: (change: Change, meeting: KeyedMeeting) => Promise<Result>,
  ): Promise<Result> {
    return this.#host.transaction(workspace, async (change) => {
      const meeting = await requireRecord('meeting', meetingId, () =>
        lockMeeting(change.orm, { workspace, meetingId }),
      );
      return work(change, keyed(meeting));
    });
  }

  /** Publishes `MeetingRecordingStopped`, the first time only. */
  stop(workspace: string, meetingId: string): Promise<void> {
    return this.change(workspace, meetingId, async ({ orm, publish }, meeting) => {
      if (meeting.stoppedAt) return;
      await updateMeeting(orm, meeting.key, { stoppedAt: new Date(this.#host.now()) });
      const transcript = (await readTranscript(orm, meeting.key)).text;
      const data = { meeting_id: meeting.id, ...userTextsOf(meeting), transcript };
      await publish({ type: 'MeetingRecordingStopped', data });
    });
  }
}

/** Returns what the user wrote about a meeting, under the keys that a run reads. */
export function userTextsOf({ title, userNotes, summaryInstructions }: MeetingRow): Record<string, string> {
  return { title, user_notes: userNotes, summary_instructions: summaryInstructions };
}

/** The key uses the stored id, because the database ignores a UUID's case and a folder's name does not. */
function keyed(meeting: MeetingRow): KeyedMeeting {
  return { ...meeting, key: { workspace: meeting.workspace, meetingId: meeting.id } };
}
