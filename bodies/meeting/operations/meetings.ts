import { v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import { idPage, lookupId, pageOfBatch, pageSchema } from '../../plugin-api.ts';
import * as queries from '../queries/meetings.ts';
import { meetingOperation } from './define.ts';
import { meetingChange, newMeeting } from './inputs.ts';
import { meetingSchema, readMeeting, summarySchema, viewSummary } from './outputs.ts';

const listMeetings = meetingOperation({
  name: 'listMeetings',
  summary: 'List the meetings, newest first',
  scope: 'read',
  input: idPage,
  output: pageSchema(summarySchema),
  async handler({ limit, cursor }, { service: meetings, workspace }) {
    const batch = await queries.listMeetings(meetings.orm, workspace, limit, cursor);
    return pageOfBatch(batch, viewSummary, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/meetings' },
});

const createMeeting = meetingOperation({
  name: 'createMeeting',
  summary: 'Begin a meeting',
  scope: 'run',
  input: z.strictObject({ meeting: newMeeting }),
  positional: ['meeting'],
  output: meetingSchema,
  async handler({ meeting }, { service: meetings, workspace }) {
    const { title, userNotes = '', summaryInstructions = '' } = meeting;
    const id = timeOrderedId();
    await queries.insertMeeting(meetings.orm, { workspace, id, title, userNotes, summaryInstructions });
    return readMeeting(meetings, workspace, id);
  },
  http: { method: 'post', path: '/v1/meetings', status: 201, bodyField: 'meeting' },
});

const getMeeting = meetingOperation({
  name: 'getMeeting',
  summary: 'Get a meeting with its summary, speakers, action items and decisions',
  scope: 'read',
  input: z.strictObject({ id: lookupId }),
  positional: ['id'],
  output: meetingSchema,
  handler: ({ id }, { service: meetings, workspace }) => readMeeting(meetings, workspace, id),
  http: { method: 'get', path: '/v1/meetings/{id}' },
});

const updateMeeting = meetingOperation({
  name: 'updateMeeting',
  summary: "Change a meeting's title, notes or instructions",
  scope: 'run',
  input: z.strictObject({ id: lookupId, meeting: meetingChange }),
  positional: ['id', 'meeting'],
  output: meetingSchema,
  async handler({ id, meeting }, { service: meetings, workspace }) {
    await meetings.change(workspace, id, ({ orm }, { key }) => queries.updateMeeting(orm, key, meeting));
    return readMeeting(meetings, workspace, id);
  },
  http: { method: 'patch', path: '/v1/meetings/{id}', bodyField: 'meeting' },
});

const deleteMeeting = meetingOperation({
  name: 'deleteMeeting',
  summary: 'Delete a meeting with its records and its audio',
  scope: 'admin',
  input: z.strictObject({ id: lookupId }),
  positional: ['id'],
  async handler({ id }, { service: meetings, workspace }) {
    const { key } = await meetings.require(workspace, id);
    // The audio goes first, so that after a crash the meeting is still there to be deleted again.
    await meetings.recordings.remove(key.meetingId);
    await queries.deleteMeeting(meetings.orm, key);
  },
  http: { method: 'delete', path: '/v1/meetings/{id}' },
});

export const recordOperations = [listMeetings, createMeeting, getMeeting, updateMeeting, deleteMeeting];
