// Reads a working folder as a git tree: every file that is tracked, and every other that is not ignored.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import type { RecordedFiles } from '../../machines/chart/context.ts';
import { own } from '../../machines/json.ts';
import { withoutRepositoryVariables } from '../contract/git-environment.ts';

export class GitTrees {
  readonly #home: string;
  readonly #signal: AbortSignal;

  /** `home` is the real path of the engine's folder, whose own files never count. */
  constructor(home: string, signal: AbortSignal) {
    this.#home = home;
    this.#signal = signal;
  }

  /** Returns the top folder of the checkout that a folder belongs to. It throws if there is none. */
  async checkoutOf(folder: string): Promise<string> {
    const top = await this.git(folder, ['rev-parse', '--show-toplevel']).then(
      (output) => output.replace(/\n$/, ''),
      (cause: Error) => {
        throw new Error(`${folder} is not a git checkout. ${existsSync(folder) ? cause.message : 'It is missing'}`);
      },
    );
    const real = await realpath(folder);
    if (real === top) return top;
    // Git searches upward, and may find a repository whose tree has none of this folder's files.
    const isIgnored = await this.git(top, ['check-ignore', '--quiet', '--', join(real, '/')]).then(
      () => true,
      () => false,
    );
    if (!isIgnored && (!isWithin(this.#home, real) || isWithin(this.#home, top))) return top;
    throw new Error(`${folder} is not a git checkout`);
  }

  /** Reads a checkout and its submodules. Only git's object store is written to, and never the index. */
  async read(gitFolder: string): Promise<RecordedFiles> {
    const trees: [string, string][] = [];
    const paths = [''];
    // The loop also visits the submodules that it appends.
    for (const path of paths) {
      const { tree, submodules } = await this.#readOne(join(gitFolder, path));
      trees.push([path, tree]);
      paths.push(
        ...submodules.map((each) => join(path, each)).filter((each) => existsSync(join(gitFolder, each, '.git'))),
      );
    }
    return { gitFolder, trees: Object.fromEntries(trees) };
  }

  /** Names the files that differ between two readings of one checkout. */
  async differences(before: RecordedFiles, after: RecordedFiles): Promise<string[]> {
    const names = new Set<string>();
    for (const path of new Set([...Object.keys(before.trees), ...Object.keys(after.trees)])) {
      const [from, to] = [own(before.trees, path), own(after.trees, path)];
      if (from === to) continue;
      // Git prunes a tree that no commit holds after two weeks. The ids still differ, and the folder is named instead.
      const args = ['diff-tree', '-r', '-z', '--name-only', '--ignore-submodules=none', `${from}`, `${to}`];
      const listed = from && to ? await this.git(join(after.gitFolder, path), args).catch(() => '') : '';
      const files = listed.split('\0').filter(Boolean);
      for (const file of files.length > 0 ? files : ['.']) names.add(join(path, file));
    }
    return [...names];
  }

  async #readOne(folder: string): Promise<{ tree: string; submodules: string[] }> {
    const scratch = await mkdtemp(join(tmpdir(), 'runchart-index-'));
    try {
      // The new index has only the names of the real one. Its timestamps and flags, such as assume-unchanged, could hide a change.
      const index = join(scratch, 'index');
      const input = await this.git(folder, ['ls-files', '--stage', '-z'], { encoding: 'latin1' });
      await this.git(folder, ['update-index', '-z', '--index-info'], { index, input: Buffer.from(input, 'latin1') });
      // A pattern is used because git refuses a literal path that is ignored, even one that is only excluded.
      const home = relative(folder, this.#home).replace(/[*?[\\]/g, '\\$&');
      const excluded = home && isWithin(folder, this.#home) ? [`:(exclude,glob)[${home[0]}]${home.slice(1)}/**`] : [];
      await this.git(folder, ['add', '--all', '--', '.', ...excluded], { index });
      const entries = (await this.git(folder, ['ls-files', '--stage', '-z'], { index })).split('\0');
      return {
        tree: (await this.git(folder, ['write-tree'], { index })).trim(),
        submodules: entries.flatMap((entry) => /^160000 \w+ \d\t(.*)/s.exec(entry)?.[1] ?? []),
      };
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  /** Runs git with no hooks, and with none of the settings that could hide a change. */
  git(cwd: string, args: string[], { index, input, encoding = 'utf8', maxBytes }: GitOptions = {}): Promise<string> {
    const off = ['fsmonitor', 'splitIndex', 'sparseCheckout', 'ignoreStat', 'safecrlf'].map(
      (name) => `core.${name}=false`,
    );
    const settings = [...off, 'core.hooksPath=/dev/null'].flatMap((setting) => ['-c', setting]);
    const env = { ...withoutRepositoryVariables(process.env), LC_ALL: 'C', GIT_INDEX_FILE: index };
    const options = { cwd, env, encoding, signal: this.#signal, maxBuffer: maxBytes ?? Number.POSITIVE_INFINITY };
    return new Promise((resolve, reject) => {
      const child = execFile('git', [...settings, ...args], options, (error, stdout, stderr) =>
        error && error.code !== 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER'
          ? reject(new Error(`git ${args[0]} failed: ${stderr.trim() || error.message}`))
          : resolve(stdout),
      );
      child.stdin?.on('error', () => {}).end(input);
    });
  }
}

interface GitOptions {
  index?: string;
  input?: Buffer;
  /** Git is stopped once it has written this much, and what it has written is returned. */
  maxBytes?: number;
  /** With `latin1`, the bytes of a file name that is not UTF-8 are kept. */
  encoding?: 'utf8' | 'latin1';
}

function isWithin(parent: string, path: string): boolean {
  const rest = relative(parent, path);
  return !/^\.\.(\/|$)/.test(rest) && !isAbsolute(rest);
}
