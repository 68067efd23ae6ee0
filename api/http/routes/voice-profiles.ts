import { z } from '@hono/zod-openapi';
import { newVoiceProfile } from '../../library/meeting-fields.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf, pageQuery } from '../schemas.ts';

const profileSchema = z
  .object({ id: z.string(), name: z.string(), createdAt: z.iso.datetime() })
  .openapi('VoiceProfile');

export const voiceProfileRoutes: Route[] = [
  defineRoute({
    operationId: 'listVoiceProfiles',
    method: 'get',
    path: '/v1/voice-profiles',
    summary: 'List the voice profiles, oldest first',
    scope: 'read',
    query: pageQuery,
    responses: { 200: json('A page of profiles', pageOf(profileSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listVoiceProfiles(query)),
  }),

  defineRoute({
    operationId: 'createVoiceProfile',
    method: 'post',
    path: '/v1/voice-profiles',
    summary: "Remember the voice of a meeting's speaker",
    scope: 'run',
    body: newVoiceProfile,
    responses: { 201: json('The profile', profileSchema) },
    handle: async ({ workspace, body }) => Response.json(await workspace.createVoiceProfile(body), { status: 201 }),
  }),

  defineRoute({
    operationId: 'deleteVoiceProfile',
    method: 'delete',
    path: '/v1/voice-profiles/{id}',
    summary: 'Forget a voice',
    scope: 'admin',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace, params }) {
      await workspace.deleteVoiceProfile(params.id);
      return c.body(null, 204);
    },
  }),
];
