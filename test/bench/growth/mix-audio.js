import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { monoHeader } from '../../../dist/bodies/meeting/audio/wav.js';
import { rounded } from '../figures.js';
import { completion, openEngine } from '../pipelines.js';
import { timeAndMemory } from '../timing.js';

const RATES = { me: 48_000, them: 44_100 };

function* recording(rate, seconds) {
  yield monoHeader(rate, rate * seconds);
  const second = Buffer.from(Int16Array.from({ length: rate }, (_, i) => 8000 * Math.sin(i / 20)).buffer);
  for (let left = seconds; left > 0; left--) yield second;
}

export async function measure({ home, databaseUrl, scaled }) {
  const templates = [{ id: 'mix', steps: [{ id: 'mix', bodyKey: 'meeting.assemblePlayback' }] }];
  const engine = await openEngine({ home, databaseUrl, templates });
  const seconds = scaled(3600);
  const { id } = await engine.createMeeting({ title: 'An hour' });
  for (const [channel, rate] of Object.entries(RATES)) await engine.putAudio(id, channel, recording(rate, seconds));

  const { ms, megabytes } = await timeAndMemory(async () =>
    completion(engine, (await engine.start('mix', { input: { meeting_id: id } })).id),
  );
  const { size } = statSync((await engine.getMeeting(id)).audio.playback);
  assert.equal(size, 44 + RATES.me * seconds * 2);
  await engine.close();
  const title = 'Mixing an hour of audio: more resident memory at its peak';
  const detail = `${rounded(size / 1e6)} MB written in ${rounded(ms / 1000)} s`;
  return [{ title, value: megabytes, unit: ' MB', limit: 100, detail }];
}
