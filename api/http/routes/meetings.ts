import { serveStatic } from '@hono/node-server/serve-static';
import { z } from '@hono/zod-openapi';
import { tracks } from '../../../bodies/meeting/audio/recordings.ts';
import { type Channel, channels } from '../../../bodies/meeting/values.ts';
import { messageOf, RunchartError } from '../../../machines/errors.ts';
import { meetingChange, newMeeting, segmentList, speakerChange } from '../../library/meeting-fields.ts';
import { RequestError } from '../problem.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf, pageQuery } from '../schemas.ts';
import { actionItemSchema, decisionSchema } from './meeting-items.ts';

const text = z.string();
const maybe = text.nullable();

const summary = z.object({
  ...{ id: text, title: text, userNotes: text, summaryInstructions: text },
  ...{ createdAt: z.iso.datetime(), stoppedAt: z.iso.datetime().nullable() },
});
const meetingSchema = summary
  .extend({
    ...{ summary: maybe, enhancedNotes: maybe },
    ...{ actionItems: z.array(actionItemSchema), decisions: z.array(decisionSchema) },
    speakers: z.array(z.object({ label: text, name: maybe, hasEmbedding: z.boolean() })),
    audio: z.object({ me: maybe, them: maybe, playback: maybe }),
  })
  .openapi('Meeting');
const theMeeting = json('The meeting', meetingSchema);

const turn = z.object({
  channel: z.enum(channels),
  startMs: z.int(),
  endMs: z.int(),
  text,
  speaker: maybe,
  name: text,
});
const wav = {
  description: 'The file, or the Range of it that was asked for',
  content: { 'audio/wav': { schema: {} } },
};

export const meetingRoutes: Route[] = [
  defineRoute({
    operationId: 'listMeetings',
    method: 'get',
    path: '/v1/meetings',
    summary: 'List the meetings, newest first',
    scope: 'read',
    query: pageQuery,
    responses: { 200: json('A page of meetings', pageOf(summary)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listMeetings(query)),
  }),

  defineRoute({
    operationId: 'createMeeting',
    method: 'post',
    path: '/v1/meetings',
    summary: 'Begin a meeting',
    scope: 'run',
    body: newMeeting,
    responses: { 201: theMeeting },
    handle: async ({ workspace, body }) => Response.json(await workspace.createMeeting(body), { status: 201 }),
  }),

  defineRoute({
    operationId: 'getMeeting',
    method: 'get',
    path: '/v1/meetings/{id}',
    summary: 'Get a meeting with its summary, speakers, action items and decisions',
    scope: 'read',
    responses: { 200: theMeeting },
    handle: async ({ workspace, params }) => Response.json(await workspace.getMeeting(params.id)),
  }),

  defineRoute({
    operationId: 'updateMeeting',
    method: 'patch',
    path: '/v1/meetings/{id}',
    summary: "Change a meeting's title, notes or instructions",
    scope: 'run',
    body: meetingChange,
    responses: { 200: theMeeting },
    handle: async ({ workspace, params, body }) => Response.json(await workspace.updateMeeting(params.id, body)),
  }),

  defineRoute({
    operationId: 'deleteMeeting',
    method: 'delete',
    path: '/v1/meetings/{id}',
    summary: 'Delete a meeting with its records and its audio',
    scope: 'admin',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteMeeting(params.id);
      return c.body(null, 204);
    },
  }),

  defineRoute({
    operationId: 'addSegments',
    method: 'post',
    path: '/v1/meetings/{id}/segments',
    summary: "Add to a meeting's transcript",
    scope: 'run',
    body: z.strictObject({ segments: segmentList }),
    responses: { 200: json('How many were new', z.object({ added: z.int() })) },
    handle: async ({ workspace, params, body }) => Response.json(await workspace.addSegments(params.id, body.segments)),
  }),

  defineRoute({
    operationId: 'getTranscript',
    method: 'get',
    path: '/v1/meetings/{id}/transcript',
    summary: "Get a meeting's transcript",
    scope: 'read',
    responses: { 200: json('As lines of text, and as turns', z.object({ text, turns: z.array(turn) })) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getTranscript(params.id)),
  }),

  defineRoute({
    operationId: 'putAudio',
    method: 'put',
    path: '/v1/meetings/{id}/audio/{track}',
    summary: 'Upload the WAV file of the channel "me" or "them"',
    scope: 'run',
    textBody: ['audio/wav'],
    responses: { 200: theMeeting },
    async handle({ c, workspace, params }) {
      try {
        return Response.json(await workspace.putAudio(params.id, params.track as Channel, bytesOf(c.req.raw)));
      } catch (error) {
        const tooLarge = error instanceof RunchartError && error.code === 'limit';
        throw tooLarge ? new RequestError('limit', error.message, 413) : error;
      }
    },
  }),

  defineRoute({
    operationId: 'getAudio',
    method: 'get',
    path: '/v1/meetings/{id}/audio/{track}',
    summary: 'Download the WAV file "me", "them" or "playback"',
    scope: 'read',
    responses: { 200: wav, 206: wav },
    async handle({ c, workspace, params }) {
      const { audio } = await workspace.getMeeting(params.id);
      const track = tracks.find((each) => each === params.track);
      const path = track && audio[track];
      const response = path && (await serveStatic({ path })(c, async () => {}));
      if (!response) throw new RunchartError('not-found', `This meeting has no audio ${JSON.stringify(params.track)}`);
      response.headers.set('Content-Type', 'audio/wav');
      return response;
    },
  }),

  defineRoute({
    operationId: 'stopRecording',
    method: 'post',
    path: '/v1/meetings/{id}/stop',
    summary: 'End the recording, and publish MeetingRecordingStopped',
    scope: 'run',
    responses: { 200: theMeeting },
    handle: async ({ workspace, params }) => Response.json(await workspace.stopRecording(params.id)),
  }),

  defineRoute({
    operationId: 'putSpeaker',
    method: 'put',
    path: '/v1/meetings/{id}/speakers/{label}',
    summary: 'Name a speaker, or give its embedding',
    scope: 'run',
    body: speakerChange,
    responses: { 200: theMeeting },
    handle: async ({ workspace, params, body }) =>
      Response.json(await workspace.putSpeaker(params.id, params.label, body)),
  }),
];

async function* bytesOf({ body }: Request): AsyncGenerator<Uint8Array> {
  try {
    // Cancelling the stream would drop the connection before a refusal is sent.
    yield* body?.values({ preventCancel: true }) ?? [];
  } catch (error) {
    throw new RequestError('invalid-request', `The request's body cannot be read: ${messageOf(error)}`);
  }
}
