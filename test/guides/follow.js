import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { actionsOf } from './actions.js';
import { matchOutput } from './output.js';
import { openShell } from './shell.js';
import { standIns } from './stand-ins.js';

const guideFolder = new URL('../../docs/guides/', import.meta.url);
export const guides = readdirSync(guideFolder).map((name) => name.replace(/\.md$/, ''));
export const readGuide = (name) => readFileSync(new URL(`${name}.md`, guideFolder), 'utf8');

/** Guides name Runchart's port and Temporal's. Free ones take their place, so that guides can be followed side by side. */
const usualPorts = ['4700', '7233'];
/** A list may show what a server is still doing, so it is asked for again until it fits. */
const listing = /^runchart (runs|workers)\b/;
const waitTimeoutMs = 60_000;

/**
 * Does what a guide tells its reader to do, in an empty folder below `installation`, whose `node_modules` has Runchart.
 * It fails with every command whose exit code or output is not as shown. `t` is the context of a `node:test` test.
 */
export async function followGuide(t, name, installation) {
  const scratch = join(installation, 'guides', name);
  const [home, bin, project] = ['home', 'bin', 'project'].map((folder) => join(scratch, folder));
  for (const folder of [home, bin, project]) mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(home, '.gitconfig'),
    '[user]\nname = Dana\nemail = dana@example.com\n[init]\ndefaultBranch = main\n',
  );

  const path = [bin, join(installation, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH];
  const standIn = await standIns[name]?.({ t, home, bin, project });
  const env = { HOME: home, PATH: path.join(':'), LANG: 'C.UTF-8', ...standIn?.env };
  const shell = openShell({ cwd: project, env, scratch });
  t.after(shell.close);

  const values = {};
  const problems = [];
  let cwd = project;
  for (const action of actionsOf(await withFreePorts(readGuide(name)))) {
    if (action.path) {
      mkdirSync(dirname(join(cwd, action.path)), { recursive: true });
      writeFileSync(join(cwd, action.path), action.text);
      continue;
    }
    const command = action.command.replace(/<(\w+)>/g, (written, key) => values[key] ?? written);
    let result = await shell.run(command);
    const isRepeated = listing.test(command);
    const deadline = Date.now() + (action.isBackground || isRepeated ? waitTimeoutMs : 0);
    while (!matchOutput(action.shown, result.output()) && Date.now() < deadline) {
      await pause(50);
      if (isRepeated) result = await shell.run(command);
    }
    cwd = result.folder;

    const output = result.output();
    const found = matchOutput(action.shown, output);
    // Run ids are also taken from output that does not fit, so that one fault does not fail every later command.
    Object.assign(values, found ?? output.match(/\brun (?<run>[\da-f-]{36})/)?.groups);
    if (found && result.exitCode === action.exitCode) continue;
    problems.push(`$ ${action.command}\nIt exited with ${result.exitCode}, and printed:\n${output}`);
  }
  if (problems.length > 0)
    throw new Error(`${name}.md shows something else for these commands:\n\n${problems.join('\n')}`);
  await standIn?.verify?.({ shell, values });
}

async function withFreePorts(markdown) {
  let text = markdown.replace(/^(\$ .*\brunchart serve)(?!.*--port)/gm, '$1 --port 4700');
  for (const port of usualPorts) {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    text = text.replace(new RegExp(`\\b${port}\\b`, 'g'), server.address().port);
    server.close();
  }
  return text;
}
