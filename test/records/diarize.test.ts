// The real sherpa-onnx, in its child process, on toy models.
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { freshFolder, logText, useEngine } from '../support/index.ts';
import { wav } from './audio.ts';
import { loudness, writeToyModels } from './toy-models.ts';

const host = useEngine();
const steps = ['diarize', 'identifySpeakers', 'updateTranscript'].map((id, at, all) => ({
  ...{ id, bodyKey: `meeting.${id}`, after: all[at - 1] },
}));
const run = ({ id }) => host.run(steps, { input: { meeting_id: id } });

const tone = (peak: number, hertz: number) => (second: number) => peak * Math.sin(2 * Math.PI * hertz * second);
const voices = { low: tone(loudness.quiet, 300), high: tone(loudness.loud, 2100), nobody: () => 0 };

/** Each voice speaks for two seconds of three. */
async function record(speakers: (keyof typeof voices)[], rate: number, meeting?: { id: string }) {
  const { id } = meeting ?? (await host.ws.createMeeting({ title: 'Call' }));
  const level = (second: number) => (second % 3 < 2 ? voices[speakers[Math.floor(second / 3)]](second) : 0);
  const segments = speakers.map((_, at) => ({ startMs: at * 3000, endMs: at * 3000 + 2000, text: `Line ${at}` }));
  await host.ws.addSegments(
    id,
    segments.map((segment) => ({ ...segment, channel: 'them' })),
  );
  return host.ws.putAudio(id, 'them', wav({ rate, seconds: speakers.length * 3, level }));
}

test('speakers are numbered as they first speak, and a name follows its voice to a new pass or meeting', async () => {
  await host.restart({ diarization: writeToyModels(freshFolder()) });
  const first = await record(['high', 'low', 'high'], 44_100);
  const { state, error } = await run(first);
  expect(error).toBeNull();
  expect(state.transcript).toBe('[00:00] Person 1: Line 0\n[00:03] Person 2: Line 1\n[00:06] Person 1: Line 2');
  const tenths = (ms: number) => Math.round(ms / 100);
  expect(
    state.diarization_spans.map(({ speaker, startMs, endMs }) => [speaker, tenths(startMs), tenths(endMs)]),
  ).toEqual([
    ['Person 1', 0, 20],
    ['Person 2', 30, 50],
    ['Person 1', 60, 80],
  ]);

  await host.ws.createVoiceProfile({ name: 'Lou', meetingId: first.id, speaker: 'Person 2' });
  await host.ws.putSpeaker(first.id, 'Person 1', { name: 'Hal' });
  await run(await record(['low', 'high', 'high'], 16_000, first));
  expect((await host.ws.getTranscript(first.id)).text).toBe('[00:00] Lou: Line 0\n[00:03] Hal: Line 1 Line 2');
  const second = await run(await record(['high', 'low'], 8000));
  expect(second.state.transcript).toBe('[00:00] Person 1: Line 0\n[00:03] Lou: Line 1');

  const silent = await run(await record(['nobody'], 16_000));
  expect(silent.state).toEqual({
    title: 'Call',
    user_notes: '',
    summary_instructions: '',
    transcript: '[00:00] Them: Line 0',
    diarization_spans: [],
  });
  expect(await logText(host.ws, silent.id, 'diarize')).toContain('No speech was found');
});

test('a model that is missing or wrong fails the step by name, and erases nothing', async () => {
  const models = writeToyModels(freshFolder());
  const { id } = await record(['low'], 16_000);
  const meeting = await host.ws.putSpeaker(id, 'Person 1', { name: 'Lou' });
  await host.restart({ diarization: { ...models, embeddingModel: `${models.embeddingModel}.gone` } });
  expect((await run(meeting)).error).toContain('.gone, which diarization.embeddingModel names');
  await host.restart({ diarization: models });
  writeFileSync(models.segmentationModel, 'Not a model');
  expect((await run(meeting)).error).toContain(`Check that ${models.segmentationModel} is a pyannote`);
  expect(await host.ws.getMeeting(id)).toEqual(meeting);
});
