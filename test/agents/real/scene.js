// Gives each test of the contract a repository, a scripted model and an agent of its own, on one shared engine.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { homedir, networkInterfaces } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { createEngine } from '../../../dist/api/index.js';
import { agents } from './agents.js';
import { startModel } from './model.js';

if (Object.keys(networkInterfaces()).join() !== 'lo') {
  throw new Error('Real agents must not reach a network. Start this with "npm run test:agents"');
}

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

for (const { home, harness } of Object.values(agents)) {
  writeFiles(homedir(), home);
  for (const name of harness.secrets) process.env[name] = 'made-up-key';
}

/** This server has one tool, whose answer is a variable of its environment. */
const notesServer = `
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1' } },
    'tools/list': { tools: [{ name: 'recall', description: 'Gives the note.', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: process.env.NOTE }] },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});`;

export const engine = await createEngine({
  home: join(homedir(), 'engine'),
  mcpServers: { notes: { command: [process.execPath, '--eval', notesServer], env: { NOTE: 'the kettle is on' } } },
});

/** `turnsIn` is given a function that makes a path in the repository, and returns the model's turns. */
export async function setScene(agent, turnsIn, { files = {}, harness = {} } = {}) {
  const folder = mkdtempSync(join(homedir(), 'repo-'));
  execFileSync('git', ['init', '--quiet', folder]);
  writeFiles(folder, files);
  const path = (name) => join(folder, name);
  const model = await startModel(turnsIn(path).flat());
  const id = basename(folder).toLowerCase();
  const definition = {
    id,
    harness: { type: 'acp', ...agent.harness, env: agent.env(model.url), ...harness },
    price: { input: 1000, output: 10_000 },
  };
  const template = (...steps) => ({
    id,
    cwd: folder,
    steps: steps.map((step) => ({ id: 'work', agentId: id, prompt: 'Do the work.', outputKey: 'answer', ...step })),
  });
  const start = async (...steps) => {
    await engine.putAgent(definition);
    await engine.putTemplate(template(...steps));
    return (await engine.start(id)).id;
  };
  const run = async (...steps) => {
    const ended = await engine.wait(await start(...steps));
    const log = (await engine.logs(ended.id, { limit: 1000 })).items.map(({ text }) => text).join('');
    return { ...ended, log };
  };
  return { folder, path, model, definition, template, start, run };
}

/** Lists the command lines of the processes that work in this folder. */
export function processesIn(folder) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === folder ? [readFileSync(`/proc/${pid}/cmdline`, 'utf8')] : [];
    } catch {
      // It has ended, or is no process.
      return [];
    }
  });
}

export async function until(isTrue, signal) {
  while (!isTrue()) await pause(50, undefined, { signal });
}
