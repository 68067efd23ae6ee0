import { z } from 'zod';
import { defineEvent, type EventDeclaration } from '../../runtime/contract/plugin.ts';

const text = z.string().min(1);

export const spaceEvents: Record<string, EventDeclaration> = {
  MessageReceived: defineEvent({
    data: z.object({
      space_id: text,
      message_id: text,
      sender_name: z.string(),
      content_preview: z.string(),
      is_agent_message: z.boolean(),
    }),
    dedupKey: (data) => data.message_id,
  }),
  RepoAdded: defineEvent({
    data: z.object({ repo_id: text, repo_local_path: text, repo_name: text }),
    dedupKey: (data) => data.repo_id,
  }),
  SpaceDeleted: defineEvent({ data: z.object({ space_id: text }) }),
};
