import { integer, text } from 'drizzle-orm/pg-core';
import { defineOperation, definePlugin, runchartSchema } from 'runchart/plugin';

export const createNotes = "create table notes (text text); insert into notes values ('first')";
export const addStars = 'alter table notes add stars integer not null default 3';

/** A plugin with one table, at the version that has these migrations. */
export function notesPlugin(migrations = [createNotes], name = 'notes') {
  const stars = migrations.includes(addStars) ? { stars: integer('stars') } : {};
  const notes = runchartSchema.table('notes', { text: text('text'), ...stars });
  return definePlugin({
    name,
    tables: [notes],
    migrations,
    open: (host) => ({ services: host.database.orm }),
    operations: [operation(`${name}List`, undefined, (_input, { service }) => service.select().from(notes))],
  });
}

export function operation(name, http?, handler = () => null) {
  return defineOperation({ name, summary: name, scope: 'read', handler, http });
}
