import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, beforeEach, onTestFinished } from 'vitest';
import { createStore, freshFolder, removeStore, type Store, until } from '../support/index.ts';
import { shortLived } from '../support/short-lived.ts';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const main = join(root, 'dist/api/cli/main.js');

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Started {
  child: ChildProcess;
  ended: Promise<Result>;
  /** Waits for this on stdout or stderr, and gives its first group. */
  prints(pattern: RegExp): Promise<string>;
}

export const runId = /\brun ([0-9a-f-]{36})/;

/** The built command, with one home for the file and a working folder for each test. */
export function useCli() {
  let store: Store;
  let cwd: string;
  beforeAll(async () => {
    store = await createStore();
  });
  beforeEach(() => {
    cwd = freshFolder();
  });
  afterAll(() => removeStore(store));

  function launch(program: string, args: string[], env: Record<string, string> = {}): Started {
    const child = spawn(program, args, { cwd, env: { PATH: process.env.PATH, RUNCHART_HOME: store.home, ...env } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    let closed = false;
    const ended = once(child, 'close').then(([code]) => {
      closed = true;
      return { code, ...output };
    });
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await ended;
    });
    async function prints(pattern: RegExp): Promise<string> {
      const find = () => (output.stdout + output.stderr).match(pattern);
      await until(() => find() || closed, { what: String(pattern) }).catch(() => {});
      const found = find();
      if (!found) throw new Error(`${pattern} is not in:\n${output.stdout}${output.stderr}`);
      return found[1] ?? found[0];
    }
    return { child, ended, prints };
  }

  const start = (args: string[], env?: Record<string, string>) =>
    launch(process.execPath, [...shortLived, main, ...args], env);

  return {
    get home() {
      return store.home;
    },
    get cwd() {
      return cwd;
    },
    launch,
    start,
    run: (...args: string[]) => start(args).ended,
    /** Until the test ends, commands go through a server, which spares each of them opening the database. */
    share: () => start(['serve', '--port', '0']).prints(/Listening on/),
    async json(...args: string[]) {
      const result = await start(['--json', ...args]).ended;
      return { ...result, value: JSON.parse(result.stdout) };
    },
    /** Runs a line that the command printed, as a shell reads it. */
    paste: (line: string) =>
      launch('bash', ['-c', `runchart() { "$NODE" ${shortLived.join(' ')} "$MAIN" "$@"; }; ${line}`], {
        NODE: process.execPath,
        MAIN: main,
      }).ended,
    /** Writes a template into the working folder, and gives the file's name. */
    file(id: string, steps: object[], fields: object = {}): string {
      writeFileSync(join(cwd, `${id}.json`), JSON.stringify({ id, cwd: '.', ...fields, steps }));
      return `${id}.json`;
    },
    touch: (name: string) => writeFileSync(join(cwd, name), ''),
  };
}

export const gate = (id: string, fields: object = {}) => ({ id, bodyKey: 'human.gate', ...fields });

export const event = (id: string, eventType: string, extras: object = {}) => ({
  id,
  bodyKey: 'flow.waitForEvent',
  outputKey: 'data',
  extras: { eventType, ...extras },
});

/** A script that runs until the test creates this file. */
export const untilFile = (name: string) => `until [ -e ${name} ]; do sleep 0.02; done`;
