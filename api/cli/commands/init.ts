import { existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { ExitCode, UsageError } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { note, paint, print, printJson } from '../print/terminal.ts';
import { writeSchemas } from '../project/editor-schemas.ts';
import { projectFile } from '../settings.ts';

const project = `# yaml-language-server: $schema=schemas/runchart-project.json

# Files and folders of templates. "runchart serve" reloads them as they change.
templates: [pipelines/]

# Modules whose default export maps keys to your own step bodies.
# bodies: [./bodies.js]

# Modules whose default export is a plugin.
# plugins: [./plugin.js]

# Delete runs this many days after they end. Without it they are kept for ever.
# retentionDays: 30
`;

const starterFile = 'pipelines/hello.yaml';
const starter = `# yaml-language-server: $schema=../schemas/runchart-template.json
id: hello
# Confines scripts and known agents, or warns where it cannot. For network access, write { network: [a.host] }.
sandbox: auto
inputs:
  - { key: name, defaultValue: world }
steps:
  - id: greet
    run: echo "Hello, {{name}}"
    outputKey: greeting

  - id: shout
    after: greet
    run: echo {{greeting}} | tr a-z A-Z
    outputKey: shouted
`;

export async function init(invocation: Invocation): Promise<number> {
  if (invocation.settings.project) throw new UsageError(`This folder already has a ${projectFile}`);
  const files: string[] = [];
  await mkdir('pipelines', { recursive: true });
  if (!existsSync(starterFile)) {
    await writeFile(starterFile, starter);
    files.push(starterFile);
  }
  files.push(...(await writeSchemas(invocation.settings)));
  // The home holds the admin token.
  const ignored = existsSync('.gitignore') ? await readFile('.gitignore', 'utf8') : '';
  if (!/^\uFEFF?\/?\.runchart\/?$/m.test(ignored)) {
    await appendFile('.gitignore', `${/[^\n]$/.test(ignored) ? '\n' : ''}.runchart/\n`);
    files.push('.gitignore');
  }
  await writeFile(projectFile, project, { flag: 'wx' });
  files.unshift(projectFile);

  if (invocation.json) printJson({ files });
  else for (const file of files) print(`Wrote ${file}`);
  if (files.includes(starterFile)) {
    note('\nTry it:\n  ', paint('cyan', commandLine(invocation, 'run', ['hello'], { input: 'name=you' })));
  }
  return ExitCode.ok;
}
