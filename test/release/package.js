// Installs the built package in a folder of its own, and uses it as the manual says. It runs on whichever Node starts it.
// With RUNCHART_TEST_SOURCE, it installs from there (a git URL, say) instead of a tarball.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { execa, execaSync } from 'execa';
import { followGuide, guides, readGuide } from '../guides/follow.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'runchart-package-'));
const here = execa({ cwd, timeout: 300_000 });
const command = join(cwd, 'node_modules/.bin/runchart');
const runchart = (...args) => here(command, args, { reject: false, stdin: 'ignore' });
const write = (name, text) => writeFileSync(join(cwd, name), text);
const firstExample = (page, language) =>
  readFileSync(join(root, 'docs', page), 'utf8').match(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's'))[1];

before(async () => {
  write('package.json', '{"type":"module"}');
  write('.gitignore', 'node_modules\nguides\n');
  let source = process.env.RUNCHART_TEST_SOURCE;
  if (!source) {
    await execa({ cwd: root })`npm pack --ignore-scripts --pack-destination ${cwd}`;
    source = `./${readdirSync(cwd).find((name) => name.endsWith('.tgz'))}`;
  }
  await here`npm install --no-audit --no-fund --prefer-offline ${source} @types/node@20`;
});
after(() => rmSync(cwd, { recursive: true, force: true }));

describe('a reader can follow', { concurrency: 2 }, () => {
  for (const name of guides.filter((each) => each !== 'workers'))
    test(name, { timeout: 300_000 }, (t) => followGuide(t, name, cwd));
});

test('the server has the console, and a built-in template indexes code', async (t) => {
  write('shapes.py', 'def area(side):\n    return side * side\n');
  write('runchart.yaml', 'repos: [{ id: app, path: . }]');
  await here`git init --quiet`;
  const server = here(command, ['serve', '--port', '0', '--json'], { reject: false });
  t.after(() => server.kill() && server);
  const { url } = JSON.parse((await once(server.stdout, 'data'))[0]);

  const [, script] = (await (await fetch(url)).text()).match(/<script[^>]* src="([^"]+)"/);
  assert.match((await fetch(new URL(script, url))).headers.get('Content-Type'), /javascript/);
  const indexed = await runchart('run', 'index_code', '-i', 'repo_id=app', '--json');
  assert.equal(JSON.parse(indexed.stdout).state?.index_summary.symbols, 1, indexed.stdout);
});

test("GitHub's types, which take 6 MB, are installed once", async () => {
  const copies = JSON.parse((await here`npm query ${'#@octokit/openapi-types'}`).stdout);
  assert.equal(copies.length, 1, 'Give the Octokit packages in package.json versions that share @octokit/types');
});

test("the library runs the manual's first example", async () => {
  write('greet.js', firstExample('reference/library.md', 'ts'));
  assert.match((await here`${process.execPath} greet.js`).stdout, /hello: 'Ada'/);
});

test("a plugin's types give the engine its methods", async () => {
  copyFileSync(join(root, 'test/release/plugin-consumer.ts'), join(cwd, 'plugin-consumer.ts'));
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  const checked = await here(join(root, 'node_modules/.bin/tsc'), [...flags, 'plugin-consumer.ts'], { reject: false });
  assert.equal(checked.stdout, '');
});

test('the types hold a strict program', async () => {
  copyFileSync(join(root, 'test/release/consumer.ts'), join(cwd, 'consumer.ts'));
  const tsc = join(root, 'node_modules/.bin/tsc');
  const checked = await here({ reject: false })`${tsc} --noEmit --strict --module nodenext --types node consumer.ts`;
  assert.equal(checked.stdout, '');
});

test("the editors' schemas can be imported", async () => {
  const read = "console.log(require('runchart/schemas/runchart-template.json').required.join())";
  assert.match((await here`${process.execPath} --input-type=commonjs --eval ${read}`).stdout, /steps/);
});

// This comes last, because it adds the optional packages to the plain install.
const hasTemporal = !execaSync({ reject: false })`temporal --version`.failed;
const skip = !hasTemporal && process.env.RUNCHART_TEST_REQUIRE_WORKERS !== '1' && 'temporal is not on the PATH';
test('a reader can add workers', { skip, timeout: 300_000 }, async (t) => {
  const packages = readGuide('workers')
    .match(/^npm install (.*)/m)[1]
    .split(' ');
  await here`npm install --no-audit --no-fund --prefer-offline ${packages}`;
  await followGuide(t, 'workers', cwd);
});
