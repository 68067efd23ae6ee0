import { listSpeakers, listVoiceProfiles, putSpeaker } from '../queries/voices.ts';
import { readTranscript } from '../transcript.ts';
import { nameOfVoice } from '../voices/similarity.ts';
import { meetingStep, readSpans, unchangedTranscript } from './meeting-step.ts';

export const identifySpeakers = meetingStep({
  description: "Names a meeting's unnamed speakers whose voices have a profile, also in the transcript.",
  writes: ['transcript'],
  async run(ctx, meetings, meeting) {
    const spans = readSpans(ctx);
    const named = await meetings.change(ctx.workspaceId, meeting.id, async ({ orm }, { key }) => {
      const profiles = await listVoiceProfiles(orm, ctx.workspaceId);
      for (const { label, embedding } of (await listSpeakers(orm, key)).filter(({ name }) => name === null)) {
        const name = nameOfVoice(embedding, profiles);
        if (name === null) continue;
        await putSpeaker(orm, key, { label, name });
        ctx.log(`${label} is ${name}`);
      }
      // The names may be those of an attempt that was interrupted.
      const hasNames = (await listSpeakers(orm, key)).some(({ name }) => name !== null);
      return hasNames && (await readTranscript(orm, key, spans)).text;
    });
    return { transcript: named || (await unchangedTranscript(ctx, meetings, meeting)) };
  },
});
