// Makes pages of docs/reference/ from the declarations. After a change to one: npx vitest run reference --update
import { readFileSync } from 'node:fs';
import { createApp } from 'runchart';
import { expect, test } from 'vitest';
import { createProgram } from '../../api/cli/program.ts';
import { internalsOf } from '../../api/operations/methods.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { useEngine } from '../support/index.ts';
import { commandsPage } from './reference/commands.ts';
import { settingsPage, templateFieldsPage } from './reference/fields.ts';
import { routesPage } from './reference/routes.ts';

const host = useEngine();
const folder = '../../docs/reference';

test('the reference has every command and flag', async () => {
  await expect(commandsPage(createProgram())).toMatchFileSnapshot(`${folder}/commands.md`);
});

test('the reference has every route and method', async () => {
  const openApi = await (await createApp(host.engine, { token: 'test-token' }).request('/openapi.json')).json();
  await expect(routesPage(openApi, internalsOf(host.engine).operations)).toMatchFileSnapshot(`${folder}/routes.md`);
});

test('the reference has every field of a template', async () => {
  await expect(templateFieldsPage()).toMatchFileSnapshot(`${folder}/template-fields.md`);
});

test('the reference has every key of runchart.yaml', async () => {
  await expect(settingsPage()).toMatchFileSnapshot(`${folder}/settings.md`);
});

test('the page of limits has every limit that can be set, with its default', () => {
  const text = readFileSync(new URL(`${folder}/limits.md`, import.meta.url), 'utf8');
  const units = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
  const listed = [...text.matchAll(/^\| `(\w+)` +\| ([\d,]+) (\w*)/gm)].map(([, name, amount, unit]) => [
    name,
    Number(amount.replaceAll(',', '')) * (units[unit] ?? 1),
  ]);
  expect(Object.fromEntries(listed)).toEqual(defaultLimits);
});
