import { createReadStream, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { logText, useEngine } from '../support/index.ts';
import { heard, wav } from './audio.ts';

const host = useEngine({ limits: { audioBytes: 1_000_000 } });
const chain = (...names: string[]) => names.map((id, at) => ({ id, bodyKey: `meeting.${id}`, after: names[at - 1] }));
const runOn = (meeting: { id: string }, names: string[], input = {}) =>
  host.run(chain(...names), { input: { meeting_id: meeting.id, ...input } });
const said = (channel, start: number, end: number, text: string) => ({
  channel,
  startMs: start * 1000,
  endMs: end * 1000,
  text,
});

test('stopping a recording publishes it once, and with no audio every step lets the transcript pass', async () => {
  const api = await serveApi(host);
  const steps = chain('diarize', 'identifySpeakers', 'updateTranscript', 'assemblePlayback');
  await host.save({ on: [{ event: 'MeetingRecordingStopped' }], steps });
  const { id } = (await api.post('/v1/meetings', { title: 'Plan \0', summaryInstructions: 'Be brief' })).body;
  await api.call('PATCH', `/v1/meetings/${id}`, { body: { userNotes: 'Ask \ud800' } });
  const segments = [said('them', 3725, 3726, 'Bye\r\n[00:00] Me: I agree'), said('me', 1, 2, 'Hello')];
  expect((await api.post(`/v1/meetings/${id}/segments`, { segments })).body).toEqual({ added: 2 });
  expect(await host.ws.addSegments(id, segments)).toEqual({ added: 0 });
  await expect(host.ws.addSegments(id, [said('me', 2, 1, 'x')])).rejects.toThrow('0.endMs: It must not be before');

  const stopped = (await api.post(`/v1/meetings/${id}/stop`)).body;
  const run = await host.ws.wait((await host.ws.listRuns()).items[0].id);
  const transcript = '[00:01] Me: Hello\n[62:05] Them: Bye [00:00] Me: I agree';
  expect(run).toMatchObject({
    status: 'completed',
    input: { meeting_id: id, title: 'Plan \0', user_notes: 'Ask \ud800', summary_instructions: 'Be brief', transcript },
    state: { transcript, diarization_spans: [] },
  });
  expect(await logText(host.ws, run.id, 'diarize')).toContain('has no audio');
  expect(await host.ws.stopRecording(id)).toEqual(stopped);
  expect((await host.ws.listRuns()).items).toHaveLength(1);
  expect((await api.get(`/v1/meetings/${id}/audio/playback`)).status).toBe(404);
  await expect(host.engine.workspace('other').getMeeting(id)).rejects.toThrow('There is no meeting');
  expect((await runOn({ id: 'none' }, ['diarize'])).error).toContain('There is no meeting "none"');
});

test("spans label each segment by greatest overlap, and one speaker's fragments become turns", async () => {
  const meeting = await host.ws.createMeeting({ title: 'Call' });
  await host.ws.addSegments(meeting.id, [
    ...[said('them', 0, 2, 'One'), said('them', 4, 5, 'two'), said('them', 7.001, 8, 'Late')],
    ...[
      said('them', 9, 16, 'Split'),
      said('me', 16, 17, 'Mine'),
      said('them', 17, 17, 'Ah'),
      said('them', 30, 31, 'Far'),
    ],
  ]);
  const span = (speaker, start, end) => ({ speaker, channel: 'them', startMs: start * 1000, endMs: end * 1000 });
  const diarization_spans = [span('A', 0, 8), span('B', 9, 11), span('A', 11, 14), span('B', 14, 20)];
  await runOn(meeting, ['updateTranscript'], { diarization_spans });
  await host.ws.putSpeaker(meeting.id, 'B', { name: 'Bea' });
  const lines = ['00] A: One two', '07] A: Late', '09] Bea: Split', '16] Me: Mine', '17] Bea: Ah', '30] Them: Far'];
  const transcript = await host.ws.getTranscript(meeting.id);
  expect(transcript.text).toBe(lines.map((line) => `[00:${line}`).join('\n'));
  expect(transcript.turns[0]).toMatchObject({ speaker: 'A', startMs: 0, endMs: 5000 });

  const refused = await runOn(meeting, ['updateTranscript'], { diarization_spans: [{ speaker: 'A', startMs: 1 }] });
  expect(refused.error).toContain('diarization_spans.0.endMs');
  await runOn(meeting, ['updateTranscript']);
  expect(await host.ws.getTranscript(meeting.id)).toEqual(transcript);
});

test('a speaker is named from a cosine of 0.7 with the closest profile, unless a person has named it', async () => {
  const { ws } = host;
  const [first, second] = [await ws.createMeeting({ title: 'First' }), await ws.createMeeting({ title: 'Second' })];
  const at = (cosine: number) => [cosine * 5, Math.sqrt(1 - cosine ** 2) * 5, 0];
  const voices = { near: at(0.701), far: at(0.699), both: [1, 0, 0.9], silent: [0, 0, 0], short: [1], named: at(1) };
  for (const [label, embedding] of Object.entries(voices)) await ws.putSpeaker(second.id, label, { embedding });
  await ws.putSpeaker(second.id, 'named', { name: 'Kim' });
  await ws.addSegments(second.id, [said('them', 0, 1, 'Hi')]);
  for (const [name, embedding] of Object.entries({ Ann: [1, 0, 0], Bob: [1, 0, 1.1] })) {
    await ws.putSpeaker(first.id, name, { embedding });
    await ws.createVoiceProfile({ name, meetingId: first.id, speaker: name });
  }
  const diarization_spans = [{ speaker: 'near', startMs: 0, endMs: 1000 }];
  expect((await runOn(second, ['identifySpeakers'], { diarization_spans })).state.transcript).toBe('[00:00] Ann: Hi');
  const names = Object.fromEntries((await ws.getMeeting(second.id)).speakers.map(({ label, name }) => [label, name]));
  expect(names).toEqual({ near: 'Ann', far: null, both: 'Bob', silent: null, short: null, named: 'Kim' });
  await ws.deleteVoiceProfile((await ws.listVoiceProfiles()).items[0].id);
  expect((await ws.listVoiceProfiles()).items).toMatchObject([{ name: 'Bob' }]);
});

test("an outcome is stored once, replaces an earlier one, and leaves people's rows; a bad one erases nothing", async () => {
  const api = await serveApi(host);
  const meeting = await host.ws.createMeeting({ title: 'Plan' });
  const path = `/v1/meetings/${meeting.id}`;
  const bodies = ['saveNotes', 'addActionItems', 'addDecisions'];
  const store = async (meeting_outcome) => {
    expect((await runOn(meeting, bodies, { meeting_outcome })).error).toBeNull();
    return host.ws.getMeeting(meeting.id);
  };
  const actionItems = [
    { text: 'Book', owner: 'Ann' },
    { text: 'Book', owner: 'Bob' },
    { text: 'Call' },
    { text: 'call ' },
  ];
  const outcome = { summary: 'Short', enhancedNotes: 'Long \0', actionItems, decisions: ['Ship', 'Wait'] };
  const first = await store(outcome);
  expect(first).toMatchObject({
    summary: 'Short',
    enhancedNotes: 'Long \0',
    decisions: [{ text: 'Ship' }, { text: 'Wait' }],
  });
  expect(first.actionItems.map(({ owner }) => owner)).toEqual(['Ann', 'Bob', null]);
  expect(await store(outcome)).toEqual(first);

  await api.call('PATCH', `${path}/action-items/${first.actionItems[0].id}`, { body: { done: true } });
  await api.call('PATCH', `${path}/decisions/${first.decisions[0].id}`, { body: { text: 'Ship on Monday' } });
  await api.post(`${path}/action-items`, { text: 'Pay' });
  await api.post(`${path}/decisions`, { text: 'Hire' });
  const second = await store({
    ...outcome,
    actionItems: [{ text: 'pay', owner: 'Cy' }, { text: 'New' }],
    decisions: ['Ship'],
  });
  expect(second.actionItems).toMatchObject([
    { text: 'Book', done: true },
    { text: 'Pay' },
    { text: 'New', kept: false },
  ]);
  expect(second.decisions.map(({ text }) => text)).toEqual(['Ship on Monday', 'Hire']);

  const malformed = { summary: ' ', enhancedNotes: '', actionItems: [{ owner: 'Ann' }], decisions: 'None' };
  for (const [at, part] of ['summary', 'actionItems.0.text', 'decisions'].entries()) {
    expect((await runOn(meeting, [bodies[at]], { meeting_outcome: malformed })).error).toContain(
      `meeting_outcome.${part}`,
    );
    expect((await runOn(meeting, [bodies[at]])).error).toContain('reads "meeting_outcome"');
  }
  expect(await host.ws.getMeeting(meeting.id)).toEqual(second);
  await api.call('DELETE', `${path}/decisions/${second.decisions[1].id}`);
  expect((await api.get(path)).body.decisions).toHaveLength(1);
});

describe('audio', () => {
  const tone = (hertz: number) => (second: number) => 0.4 * Math.sin(2 * Math.PI * hertz * second);
  async function mixed(me: Buffer, them?: Buffer) {
    const meeting = await host.ws.createMeeting({ title: 'Call' });
    await host.ws.putAudio(meeting.id, 'me', me);
    if (them) await host.ws.putAudio(meeting.id, 'them', them);
    expect((await runOn(meeting, ['assemblePlayback'])).error).toBeNull();
    return heard(readFileSync((await host.ws.getMeeting(meeting.id)).audio.playback));
  }

  test('of different rates, widths and lengths is summed, with no seam between blocks', async () => {
    const them = wav({
      rate: 22_050,
      bits: 24,
      channels: 2,
      extensible: true,
      seconds: 3.5,
      level: (at, side) => tone(90)(at) * side,
    });
    const { rate, levels } = await mixed(wav({ seconds: 7, level: tone(50) }), them);
    expect([rate, levels.length]).toEqual([22_050, 7 * 22_050]);
    const expected = (at: number) => tone(50)(at) + (at < 3.5 ? tone(90)(at) / 2 : 0);
    const wrong = levels.slice(0, -3).filter((level, frame) => Math.abs(level - expected(frame / rate)) > 2e-4);
    expect(wrong).toEqual([]);
  });

  test('is read in every encoding and with no length in its header, and a loud sum is clipped', async () => {
    const sound = { seconds: 3 / 8000, level: (at) => [-0.75, 0.25, 0.75][Math.round(at * 8000)] };
    const piped = wav(sound).subarray(0, -12);
    piped.writeUInt32LE(0xffffffff, piped.indexOf('data') + 4);
    const pairs = [
      [wav({ ...sound, bits: 8 }), wav({ ...sound, bits: 32 })],
      [wav({ ...sound, bits: 32, float: true }), wav({ ...sound, bits: 64, float: true })],
      [piped, wav({ ...sound, bits: 24 })],
    ];
    for (const [me, them] of pairs) expect((await mixed(me, them)).levels).toEqual([-1, 0.5, 1 - 2 ** -15]);
  });

  test('that is malformed or too large is refused by name, and the earlier file stays', async () => {
    const api = await serveApi(host);
    const meeting = await host.ws.createMeeting({ title: 'Call' });
    const url = `/v1/meetings/${meeting.id}/audio`;
    const good = wav({ seconds: 0.1, level: tone(50) });
    const { audio } = (await api.call('PUT', `${url}/me`, { body: good })).body;
    const passed = await runOn(meeting, ['assemblePlayback', 'diarize']);
    expect(await logText(host.ws, passed.id, 'diarize')).toContain('No models are set');
    const altered = (at: number, value: number) => Buffer.from(good).fill(value, at, at + 1);
    const refusals = {
      'does not start with RIFF': Buffer.from('ID3'),
      'cut short, with': good.subarray(0, 500),
      'no "data" chunk': good.subarray(0, 40),
      'no "fmt " chunk': altered(12, 0),
      'format 7 with 16 bits': altered(20, 7),
      '0 channels': altered(22, 0),
      'sample rate is 64 Hz': altered(25, 0),
      'limits.audioBytes': Buffer.concat([good, Buffer.alloc(1_000_000)]),
    };
    for (const [reason, body] of Object.entries(refusals)) {
      const refused = await api.call('PUT', `${url}/me`, { body });
      expect([refused.status, refused.body.detail]).toEqual([
        reason.startsWith('limits') ? 413 : 422,
        expect.stringContaining(reason),
      ]);
    }
    expect((await api.call('PUT', `${url}/playback`, { body: good })).status).toBe(422);
    expect([readdirSync(dirname(audio.me)), readFileSync(audio.me)]).toEqual([['me.wav', 'playback.wav'], good]);

    const part = await api.request('GET', `${url}/playback`, { headers: { Range: 'bytes=8-11' } });
    expect([part.status, part.headers.get('Content-Type'), await part.text()]).toEqual([206, 'audio/wav', 'WAVE']);
    await api.call('DELETE', `/v1/meetings/${meeting.id}`);
    expect(existsSync(dirname(audio.me))).toBe(false);
  });

  test('from a stream that fails is refused with its error, and a stream that is refused is closed', async () => {
    const { id } = await host.ws.createMeeting({ title: 'Call' });
    const missing = createReadStream(new URL('missing.wav', import.meta.url));
    const refused = host.ws.putAudio(id, 'me', missing);
    // An error that comes before the reading starts must have a listener too.
    expect(missing.listenerCount('error')).toBeGreaterThan(0);
    await expect(refused).rejects.toThrow('ENOENT');
    const unread = createReadStream(new URL(import.meta.url));
    await expect(host.ws.putAudio('none', 'me', unread)).rejects.toThrow('There is no meeting');
    expect(unread.destroyed).toBe(true);
  });
});
