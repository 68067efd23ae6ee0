// Installs real coding agents outside the project, and runs contract.js on them where there is no network to reach.
// Usage: node main.js [--install-only] [--only <pattern of test names>] [agent...]
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { agents } from './agents.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'install-only': { type: 'boolean' }, only: { type: 'string' } },
});
const names = positionals.length > 0 ? positionals : Object.keys(agents);
const unknown = names.find((name) => !Object.hasOwn(agents, name));
if (unknown) throw new Error(`There is no agent "${unknown}". There are: ${Object.keys(agents).join(', ')}`);
const root = resolve(process.env.RUNCHART_TEST_AGENTS_DIR ?? join(import.meta.dirname, '../../../.agents'));

/** Runs Node in a network namespace that has only loopback, with an empty HOME and none of the user's variables. */
async function offline(args, env) {
  const home = mkdtempSync(join(tmpdir(), 'runchart-agents-'));
  const isolated = ['--net', '--map-root-user', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', process.execPath];
  const options = { env: { PATH: process.env.PATH, HOME: home, ...env }, extendEnv: false, stdio: 'inherit' };
  const { failed, shortMessage } = await execa('unshare', [...isolated, ...args], { ...options, reject: false });
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  if (!failed) return;
  console.error(shortMessage);
  process.exit(1);
}

async function install(name) {
  const { packages, afterInstall } = agents[name];
  const folder = join(root, name);
  const stamp = join(folder, 'installed');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== packages.join()) {
    mkdirSync(folder, { recursive: true });
    const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    await execa('npm', ['install', '--prefix', folder, ...flags, ...packages], { stdio: 'inherit' });
    if (afterInstall) await offline([join(folder, afterInstall)]);
    writeFileSync(stamp, packages.join());
  }
  return join(folder, 'node_modules/.bin');
}

async function installNode22() {
  const folder = join(root, 'node22');
  if (!existsSync(join(folder, 'bin/node'))) {
    const args = ['create', '--yes', '--quiet', '--prefix', folder, '--channel', 'conda-forge', 'nodejs=22'];
    await execa('micromamba', args, { stdio: 'inherit' }).catch((cause) => {
      throw new Error('Claude Code and Qwen Code need Node 22. Run this with it, or install micromamba', { cause });
    });
  }
  return join(folder, 'bin');
}

const lacksNode22 = Number.parseInt(process.versions.node, 10) < 22 && names.some((name) => agents[name].needsNode22);
const folders = await Promise.all([...names.map(install), ...(lacksNode22 ? [installNode22()] : [])]);
if (!values['install-only']) {
  const pattern = values.only ? [`--test-name-pattern=${values.only}`] : [];
  const contract = join(import.meta.dirname, 'contract.js');
  await offline(['--test-reporter=spec', ...pattern, contract, ...names], {
    PATH: [...folders, process.env.PATH].join(delimiter),
  });
}
