import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ratioFigure, rounded } from '../figures.js';
import { alternate, elapsedMs } from '../timing.js';

export const databases = 0;

const command = fileURLToPath(new URL('../../../dist/api/cli/main.js', import.meta.url));
const bundleFolder = join(command, '../bundle');

/**
 * The limits hold for the caller's environment. A variable such as NODE_EXTRA_CA_CERTS slows every start of Node alike
 * and so lowers the ratios, which is why each figure is also given for an environment that has only PATH.
 */
export async function measure(setting) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('RUNCHART_'));
  const figures = await measureIn(Object.fromEntries(inherited), setting);
  const bare = await measureIn({ PATH: process.env.PATH }, setting);
  return figures.map((figure, index) => {
    const { value, unit, detail } = bare[index];
    return { ...figure, detail: `${figure.detail}; with only PATH ${rounded(value)}${unit}, ${detail}` };
  });
}

async function measureIn(env, { home: cwd, scaled }) {
  const node = (...args) => execFileSync(process.execPath, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
  writeFileSync(join(cwd, 'hello.yaml'), '{ id: hello, steps: [{ id: say, run: echo hello, outputKey: said }] }\n');

  const run = (...flags) => assert.match(node(...flags, command, 'run', 'hello.yaml'), /said.*hello/s);
  const removeDatabase = () => rmSync(join(cwd, '.runchart'), { recursive: true, force: true });
  function removeCodeCaches() {
    for (const name of readdirSync(bundleFolder)) if (name.endsWith('.cache')) rmSync(join(bundleFolder, name));
  }

  async function againstNode(title, limit, work, prepare = () => {}) {
    const sample = () => {
      prepare();
      return elapsedMs(work);
    };
    const times = await alternate({ warmups: 1, samples: scaled(11) }, sample, () => elapsedMs(() => node('-e', '0')));
    return ratioFigure({ title: `${title}, against node -e 0`, limit }, ...times);
  }

  function peakMemory() {
    const report = "require('fs').writeFileSync('peak', String(process.resourceUsage().maxRSS))";
    writeFileSync(join(cwd, 'peak.cjs'), `process.on('exit', () => ${report});`);
    removeDatabase();
    removeCodeCaches();
    run('--require', './peak.cjs');
    const value = (Number(readFileSync(join(cwd, 'peak'), 'utf8')) * 1024) / 1e6;
    return { title: 'Peak memory of the first run', limit: 400, value, unit: 'MB', detail: 'with no cached code' };
  }

  async function whileServing(work) {
    const server = spawn(process.execPath, [command, 'serve', '--port', '0', '--json'], {
      cwd,
      env,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const exited = once(server, 'exit');
    try {
      await Promise.race([once(server.stdout, 'data'), exited.then(() => assert.fail('The server has exited'))]);
      return await work();
    } finally {
      server.kill();
      await exited;
    }
  }

  return [
    await againstNode('The first run after an install', 20, run, () => {
      removeDatabase();
      removeCodeCaches();
    }),
    await againstNode('The first run in a folder', 20, run, removeDatabase),
    await againstNode('A later run', 13, run),
    await againstNode('check', 4, () => assert.match(node(command, 'check', 'hello.yaml'), /ok/)),
    await whileServing(() =>
      againstNode('runs while a server has the database', 2.6, () => assert.match(node(command, 'runs'), /completed/)),
    ),
    peakMemory(),
  ];
}
