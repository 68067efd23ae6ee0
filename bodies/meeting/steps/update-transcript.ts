import { listSegments, putTurns } from '../queries/meetings.ts';
import { putSpeaker } from '../queries/voices.ts';
import { labelled, merged } from '../transcript.ts';
import { meetingStep, readSpans } from './meeting-step.ts';

export const updateTranscript = meetingStep({
  description: "Applies diarization_spans to a meeting's segments, and stores them as speakers' turns.",
  async run(ctx, meetings, meeting) {
    const spans = readSpans(ctx);
    if (spans.length === 0) return ctx.log('There are no diarization_spans, so the transcript stays as it is');
    await meetings.change(ctx.workspaceId, meeting.id, async ({ orm }, { key }) => {
      // The spans may come from another diarizer, whose speakers a person can then name.
      for (const label of new Set(spans.map(({ speaker }) => speaker))) await putSpeaker(orm, key, { label });
      await putTurns(orm, key, merged(labelled(await listSegments(orm, key), spans)));
    });
  },
});
