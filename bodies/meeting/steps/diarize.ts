import { userTextsOf } from '../meetings.ts';
import { deleteSpeakers, listSpeakers, putSpeaker } from '../queries/voices.ts';
import { readTranscript, type Span } from '../transcript.ts';
import type { Channel } from '../values.ts';
import { diarize } from '../voices/diarizer.ts';
import { nameOfVoice } from '../voices/similarity.ts';
import { meetingStep, unchangedTranscript } from './meeting-step.ts';

/** On a call, all the other speakers are in `them`, so it is preferred. A meeting in a room has only `me`. */
const channelsToDiarize: Channel[] = ['them', 'me'];

export const diarizeMeeting = meetingStep({
  description: "Tells a meeting's speakers apart by their voices, and labels the transcript with them.",
  writes: ['transcript', 'diarization_spans'],
  async run(ctx, meetings, meeting) {
    const { recordings, diarization } = meetings;
    // A run that was started by hand lacks what the event brings, and its write-up would drop the user's notes.
    const lacking = Object.fromEntries(
      Object.entries(userTextsOf(meeting)).filter(([key]) => ctx.read(key) === undefined),
    );
    const passThrough = async (reason: string): Promise<Record<string, unknown>> => {
      ctx.log(`${reason}, so the transcript passes through`);
      return { ...lacking, transcript: await unchangedTranscript(ctx, meetings, meeting), diarization_spans: [] };
    };
    const channel = channelsToDiarize.find((each) => recordings.find(meeting.id, each));
    if (!channel) return passThrough('The meeting has no audio');
    if (!diarization) return passThrough('No models are set under "diarization" in runchart.yaml or the options');

    const audio = await recordings.read(meeting.id, channel);
    const { stretches, embeddings } = await diarize(ctx, diarization, audio).finally(() => audio.close());
    if (stretches.length === 0) return passThrough(`No speech was found in the audio "${channel}"`);
    const clusters = [...new Set(stretches.map(({ speaker }) => speaker))];
    const labelOf = (cluster: number): string => `Person ${clusters.indexOf(cluster) + 1}`;
    const spans: Span[] = stretches.map(({ speaker, start, end }) => ({
      speaker: labelOf(speaker),
      channel,
      startMs: Math.round(start * 1000),
      endMs: Math.round(end * 1000),
    }));
    ctx.log(`Speakers in the audio "${channel}": ${clusters.length}`);

    return meetings.change(ctx.workspaceId, meeting.id, async ({ orm }, { key }) => {
      // A second pass may number the speakers differently, so a name follows its voice.
      const earlier = await listSpeakers(orm, key);
      await deleteSpeakers(orm, key);
      for (const cluster of clusters) {
        const [label, embedding] = [labelOf(cluster), embeddings[cluster] ?? null];
        const namesake = earlier.find((speaker) => speaker.label === label && !speaker.embedding);
        await putSpeaker(orm, key, { label, embedding, name: namesake?.name ?? nameOfVoice(embedding, earlier) });
      }
      return { ...lacking, transcript: (await readTranscript(orm, key, spans)).text, diarization_spans: spans };
    });
  },
});
