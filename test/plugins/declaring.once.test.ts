import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { check, createEngine } from 'runchart';
import { defineEvent, definePlugin, defineTool, packageFile, StepResult } from 'runchart/plugin';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { useEngine } from '../support/engine.ts';
import { freshFolder } from '../support/store.ts';
import { operation } from './plugins.ts';

const body = { run: () => StepResult.ok() };
const event = defineEvent({ data: z.object({}) });
const tool = defineTool({ description: 'Does nothing', input: z.object({}), handle: async () => null });
const get = (path) => ({ operations: [operation('mine', { method: 'get', path })] });

const greeter = definePlugin({
  name: 'greeter',
  options: z.strictObject({ word: z.string().default('Hello') }),
  open: (_host, { word }) => ({ services: word }),
  bodies: (word) => ({ greet: { run: () => StepResult.ok({ mutatedState: { said: word() } }) } }),
});
const host = useEngine({
  plugins: [definePlugin({ name: 'user', requires: [greeter] }), greeter.with({ word: 'Hi' })],
});
const start = (fields) => createEngine({ home: freshFolder(), plugins: [definePlugin({ name: 'mine', ...fields })] });

test('a plugin that is both required and listed keeps its options, and `check` knows its bodies', async () => {
  const template = { id: 'greeting', steps: [{ id: 'say', bodyKey: 'greet' }] };
  expect((await host.run(template)).state).toEqual({ said: 'Hi' });
  expect(check(template, { plugins: [greeter] }).issues).toEqual([]);
  expect(check(template).issues).not.toEqual([]);
});

test.each([
  ['body "code.index"', 'the plugin "code"', { bodies: () => ({ 'code.index': body }) }],
  ['event "TicketCreated"', 'the plugin "tickets"', { events: { TicketCreated: event } }],
  ['event "RunEnded"', 'the engine', { events: { RunEnded: event } }],
  ['webhook "github"', 'the plugin "github"', { webhooks: { github: () => [] } }],
  [
    'template "index_code"',
    'the plugin "code"',
    { templates: [{ file: packageFile('bodies/code/templates/index_code.yaml') }] },
  ],
  ['method "getTicket"', 'the plugin "tickets"', { operations: [operation('getTicket')] }],
  ['route "GET /v1/tickets"', 'the plugin "tickets"', get('/v1/tickets')],
  ['route "GET /v1/tickets/open"', 'the plugin "tickets"', get('/v1/tickets/open')],
  ['route "GET /v1/runs"', 'the engine', get('/v1/runs')],
  ['route "GET /v1/me"', 'the engine', get('/v1/me')],
])('the %s is refused, because %s has it', async (what, owner, fields) => {
  await expect(start(fields)).rejects.toMatchObject({
    code: 'invalid-input',
    message: `The ${what} is declared by both ${owner} and the plugin "mine"`,
  });
});

test("no member of an engine can be replaced by a plugin's method", async () => {
  for (const name of Object.keys(host.engine)) {
    await expect(start({ operations: [operation(name)] }), name).rejects.toThrow(
      `The method "${name}" is declared by both`,
    );
  }
});

test.each([
  ['read_skill', 'the plugin "skills"'],
  ['submit_output', 'the engine'],
])('the tool %s is refused, because %s has it', async (name, owner) => {
  const plugins = [definePlugin({ name: 'mine', tools: () => ({ [name]: tool }) })];
  await expect(host.restart({ plugins })).rejects.toThrow(
    `"${name}" is declared by both ${owner} and the plugin "mine"`,
  );
});

test('a malformed plugin, option or template is refused at start', async () => {
  const home = freshFolder();
  const refusal = (options) => expect(createEngine({ home, ...options })).rejects;
  await refusal({ plugins: [{ name: 'plain' }] }).toThrow('Expected what definePlugin gives');
  await refusal({ plugins: [greeter, greeter] }).toThrow('Two plugins are named "greeter"');
  await refusal({ plugins: [greeter.with({ word: 1 })] }).toThrow('Wrong options for the plugin "greeter". word:');
  await refusal({ catalogue: ['meeting'] }).toThrow(/catalogue\.0: .*"meetings"/);
  await expect(start({ name: 'My plugin' })).rejects.toThrow("A plugin's name must be");
  await expect(start({ table: [] })).rejects.toThrow('Unrecognized key: "table"');
  await expect(start({ migrations: 'create table notes ()' })).rejects.toThrow('plugins.0.migrations');
  await expect(start(get('/notes'))).rejects.toThrow('needs a path like /v1/notes/{id}');

  writeFileSync(join(home, 'broken.yaml'), 'steps: 3');
  await expect(start({ templates: [{ file: pathToFileURL(join(home, 'broken.yaml')) }] })).rejects.toThrow(
    'The template "broken" of the plugin "mine" cannot be loaded',
  );
});
