// The operations on what is recorded during a meeting: its transcript and its audio.
import { Readable } from 'node:stream';
import { z } from 'zod';
import { lookupId, RunchartError } from '../../plugin-api.ts';
import * as queries from '../queries/meetings.ts';
import { refuseIfTooLarge } from '../queries/size.ts';
import { readTranscript } from '../transcript.ts';
import { type Bytes, type Channel, channels, tracks } from '../values.ts';
import { meetingOperation } from './define.ts';
import { segmentList } from './inputs.ts';
import { meetingSchema, readMeeting } from './outputs.ts';

const audioBytes = z
  .custom<Uint8Array | Bytes>(
    (given) =>
      typeof given === 'object' && given !== null && (Symbol.asyncIterator in given || Symbol.iterator in given),
    'Expected bytes, or a stream of them',
  )
  // A file that cannot be opened emits an error before the handler runs, which would end the process. Reading throws it again.
  .overwrite((audio) => (audio instanceof Readable ? audio.on('error', () => {}) : audio));
const turnSchema = z.object({
  channel: z.enum(channels),
  startMs: z.int(),
  endMs: z.int(),
  text: z.string(),
  speaker: z.string().nullable(),
  name: z.string(),
});
const wavResponse = {
  description: 'The file, or the Range of it that was asked for',
  content: { 'audio/wav': { schema: {} } },
};

const addSegments = meetingOperation({
  name: 'addSegments',
  summary: "Add to a meeting's transcript",
  scope: 'run',
  input: z.strictObject({ id: lookupId, segments: segmentList.readonly() }),
  positional: ['id', 'segments'],
  output: z.object({ added: z.int() }),
  handler: async ({ id, segments }, { service: meetings, workspace }) => ({
    added: await meetings.change(workspace, id, async ({ orm }, { key }) => {
      const added = await queries.addSegments(orm, key, segments);
      if (added > 0) await refuseIfTooLarge(orm, key, 'transcript');
      return added;
    }),
  }),
  http: { method: 'post', path: '/v1/meetings/{id}/segments', body: z.strictObject({ segments: segmentList }) },
});

const getTranscript = meetingOperation({
  name: 'getTranscript',
  summary: "Get a meeting's transcript",
  scope: 'read',
  input: z.strictObject({ id: lookupId }),
  positional: ['id'],
  output: z.object({ text: z.string(), turns: z.array(turnSchema) }),
  handler: async ({ id }, { service: meetings, workspace }) =>
    readTranscript(meetings.orm, (await meetings.require(workspace, id)).key),
  http: { method: 'get', path: '/v1/meetings/{id}/transcript' },
});

const putAudio = meetingOperation({
  name: 'putAudio',
  summary: 'Upload the WAV file of the channel "me" or "them"',
  scope: 'run',
  input: z.strictObject({ id: lookupId, channel: z.custom<Channel>(), audio: audioBytes }),
  positional: ['id', 'channel', 'audio'],
  output: meetingSchema,
  async handler({ id, channel, audio }, { service: meetings, workspace }) {
    try {
      const meeting = await meetings.require(workspace, id);
      // The channel is checked here, and not by the schema, so that the stream is closed after a refusal.
      const problem = z.enum(channels).safeParse(channel).error?.issues[0];
      if (problem) throw new RunchartError('invalid-input', `Wrong channel. ${problem.message}`);
      await meetings.recordings.put(meeting.id, channel, audio instanceof Uint8Array ? [audio] : audio);
    } finally {
      if (audio instanceof Readable) audio.destroy();
    }
    return readMeeting(meetings, workspace, id);
  },
  http: {
    method: 'put',
    path: '/v1/meetings/{id}/audio/{track}',
    rawBody: ['audio/wav'],
    serve: async ({ input: { id }, params, bytes, run }) =>
      Response.json(await bytes((audio) => run({ id, channel: params.track as Channel, audio }))),
  },
});

const getAudio = meetingOperation({
  name: 'getAudio',
  summary: 'Download the WAV file "me", "them" or "playback"',
  scope: 'read',
  methodOn: 'none',
  input: z.strictObject({ id: lookupId, track: z.string() }),
  async handler({ id, track }, { service: meetings, workspace }): Promise<string | null | undefined> {
    const meeting = await meetings.require(workspace, id);
    const known = tracks.find((each) => each === track);
    return known && meetings.recordings.find(meeting.id, known);
  },
  http: {
    method: 'get',
    path: '/v1/meetings/{id}/audio/{track}',
    responses: { 200: wavResponse, 206: wavResponse },
    async serve({ input, run, sendFile }): Promise<Response> {
      const path = await run(input);
      const response = path && (await sendFile(path, 'audio/wav'));
      if (!response) throw new RunchartError('not-found', `This meeting has no audio ${JSON.stringify(input.track)}`);
      return response;
    },
  },
});

const stopRecording = meetingOperation({
  name: 'stopRecording',
  summary: 'End the recording, and publish MeetingRecordingStopped',
  scope: 'run',
  input: z.strictObject({ id: lookupId }),
  positional: ['id'],
  output: meetingSchema,
  async handler({ id }, { service: meetings, workspace }) {
    await meetings.stop(workspace, id);
    return readMeeting(meetings, workspace, id);
  },
  http: { method: 'post', path: '/v1/meetings/{id}/stop' },
});

export const recordingOperations = [addSegments, getTranscript, putAudio, getAudio, stopRecording];
