// The schemas of what callers pass to the meetings' operations.
import { z } from 'zod';
import { endsAfterStart, milliseconds, speakerLabel } from '../transcript.ts';
import { channels } from '../values.ts';

const name = z.string().min(1).max(200);
const notes = z.string().max(500_000);
const sentence = z.string().regex(/\S/, 'Expected some text').max(20_000);

export const newMeeting = z.strictObject({
  title: z.string().min(1).max(500),
  userNotes: notes.optional(),
  summaryInstructions: notes.optional(),
});
export const meetingChange = newMeeting.partial();

export const segmentList = z.array(
  z
    .strictObject({ channel: z.enum(channels), startMs: milliseconds, endMs: milliseconds, text: sentence })
    .refine(...endsAfterStart),
);

export const speakerChange = z.strictObject({
  name: name.nullish(),
  embedding: z.array(z.number()).min(1).max(4096).optional(),
});
export const newVoiceProfile = z.strictObject({ name, meetingId: z.string(), speaker: speakerLabel });

export const newDecision = z.strictObject({ text: sentence });
export const newActionItem = newDecision.extend({ owner: name.nullish() });
export const actionItemChange = newActionItem.extend({ done: z.boolean() }).partial();
