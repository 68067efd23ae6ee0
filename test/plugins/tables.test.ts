import { join } from 'node:path';
import { pgTable, text } from 'drizzle-orm/pg-core';
import { createApp, createEngine } from 'runchart';
import { definePlugin, runchartSchema } from 'runchart/plugin';
import { expect, inject, test } from 'vitest';
import { restoreBackup } from '../../db/backup.ts';
import releases from '../../docs/examples/releases-plugin.js';
import { openEngine } from '../support/engine.ts';
import { freshFolder, freshStore } from '../support/store.ts';
import { addStars, createNotes, notesPlugin } from './plugins.ts';

const onServer = Boolean(inject('postgresUrl'));
const token = 'a-token-that-is-long-enough';

async function notesWith(store, plugin) {
  const engine = await createEngine({ ...store, plugins: [plugin] });
  return engine.notesList().finally(() => engine.close());
}

test('migrations are applied once, data outlasts a start without the plugin, and an older version is refused', async () => {
  const store = await freshStore();
  expect(await notesWith(store, notesPlugin())).toEqual([{ text: 'first' }]);
  await (await createEngine(store)).close();
  await expect(createEngine({ ...store, plugins: [notesPlugin([createNotes], 'memos')] })).rejects.toThrow(
    'The table "notes" is declared by both the plugin "notes" and the plugin "memos"',
  );
  // The failure takes the script before it back too, or that one could not be applied again below.
  await expect(notesWith(store, notesPlugin([createNotes, addStars, 'drop table nowhere']))).rejects.toThrow(
    'Migration 3 of the plugin "notes" failed: table "nowhere" does not exist',
  );
  expect(await notesWith(store, notesPlugin([createNotes, addStars]))).toEqual([{ text: 'first', stars: 3 }]);
  await expect(notesWith(store, notesPlugin())).rejects.toMatchObject({
    code: 'database-too-new',
    message: expect.stringContaining('the plugin "notes"'),
  });
});

test.runIf(onServer)("a table that is not the plugin's own, or that it never creates, is refused", async () => {
  const store = await freshStore();
  const columns = () => ({ text: text('text') });
  const start = (table, migrations?) =>
    createEngine({ ...store, catalogue: [], plugins: [definePlugin({ name: 'mine', tables: [table], migrations })] });
  await expect(start(runchartSchema.table('runs', columns()))).rejects.toThrow('both the engine and the plugin "mine"');
  await expect(start(runchartSchema.table('tickets', columns()))).rejects.toThrow('both the plugin "tickets" and');
  await expect(start(pgTable('notes', columns()))).rejects.toThrow('is not in the schema "runchart"');
  await expect(start(runchartSchema.table('notes', columns()))).rejects.toThrow('declares the table "notes", but');
  await expect(start(runchartSchema.table('notes', columns()), ['create table notes (id text)'])).rejects.toThrow(
    'declares the column "text" of the table "notes", but',
  );
});

test.runIf(onServer)('nodes that start together apply a migration once', async () => {
  const store = await freshStore();
  const seen = await Promise.all([1, 2, 3, 4].map(() => notesWith(store, notesPlugin())));
  expect(seen).toEqual(Array(4).fill([{ text: 'first' }]));
});

test.skipIf(onServer)("a backup has the plugins' tables", async () => {
  const engine = await openEngine({ ...(await freshStore()), plugins: [releases] });
  const step = { id: 'record', bodyKey: 'releases.record', extras: { version: '1.0' } };
  await engine.putTemplate({ id: 'ship', steps: [step] });
  await engine.wait((await engine.start('ship')).id);
  const home = freshFolder();
  await engine.backup(join(home, 'backup.tar.gz'));
  await restoreBackup(home, join(home, 'backup.tar.gz'), false);
  expect(await (await openEngine({ home, plugins: [releases] })).listReleases()).toEqual(['1.0']);
});

test('a catalogue plugin that is left out has no methods or routes, starts no template, and keeps its data', async () => {
  const store = await freshStore();
  const whole = await openEngine(store);
  const { id } = await whole.createMeeting({ title: 'Kickoff' });
  await whole.setTemplateEnabled('skill_analysis', true);
  await whole.close();

  const part = await openEngine({ ...store, catalogue: ['orchestration'], plugins: [releases] });
  const get = (path) => createApp(part, { token }).request(path, { headers: { Authorization: `Bearer ${token}` } });
  expect(part.createMeeting).toBeUndefined();
  expect((await get('/v1/meetings')).status).toBe(404);
  expect((await get('/v1/tickets')).status).toBe(200);
  expect(await (await get('/v1/releases')).json()).toEqual([]);
  await expect(part.start('skill_analysis', { input: { slug: 'a' } })).rejects.toMatchObject({ code: 'unknown-body' });
  const seeded = (await part.workspace('new').listTemplates()).items.map((template) => template.id);
  expect(seeded).toEqual(['dep_audit', 'pr_merged_cleanup']);
  await part.close();

  expect((await (await openEngine(store)).getMeeting(id)).title).toBe('Kickoff');
});
