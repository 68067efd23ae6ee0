import { setTimeout as sleep } from 'node:timers/promises';
import { withoutRepositoryVariables } from '../../../runtime/contract/git-environment.ts';
import { environmentSecrets, type SecretSource } from '../../../runtime/contract/secrets.ts';
import { gitHubCredential, gitSettingVariables } from '../../github-client/git-settings.ts';
import { OutputTail } from '../../shell/process/output-tail.ts';
import { runProcess } from '../../shell/process/run-process.ts';

/** A git command failed, or a repository lacks what was asked of it. */
export class GitError extends Error {
  override readonly name = 'GitError';
}

const noPrompts = { GIT_TERMINAL_PROMPT: '0', GIT_ASKPASS: '', SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: 'never' };

/** Git never waits for a lock, and the repository's owner may be holding one for a moment. */
const lockContention = /\.lock': File exists|could not lock config file|failed to read .*commondir/;
const retryDelaysMs = [100, 300, 900, 2000];

/** Receives log lines and warnings for the user. A step's `BodyContext` can be passed as one. */
export interface Reporter {
  log(text: string): void;
  warn(text: string): void;
}

/** Runs git commands in one folder. They never prompt for input, and run no hooks. */
export class Git {
  readonly folder: string;
  readonly #signal: AbortSignal;
  readonly #secret: SecretSource;
  readonly #config: Record<string, string>;

  /** Commands that reach GitHub take their token from `secret`. */
  constructor(folder: string, signal: AbortSignal, secret = environmentSecrets, config: Record<string, string> = {}) {
    this.#secret = secret;
    this.#config = config;
    this.folder = folder;
    this.#signal = signal;
  }

  in(folder: string): Git {
    return new Git(folder, this.#signal, this.#secret, this.#config);
  }

  /** Returns a `Git` whose commands have these settings, as with `git -c`. No config file changes. */
  with(config: Record<string, string>): Git {
    return new Git(this.folder, this.#signal, this.#secret, { ...this.#config, ...config });
  }

  /** Returns the trimmed output, or throws a `GitError`. A command that meets a lock is retried. */
  run(...args: string[]): Promise<string> {
    return this.runWithInput('', ...args);
  }

  async runWithInput(input: string, ...args: string[]): Promise<string> {
    for (let tries = 0; ; tries++) {
      const { exitCode, stdout, stderr } = await this.#execute(args, input);
      if (exitCode === 0) return stdout.trim();
      const pause = retryDelaysMs[tries];
      if (pause === undefined || !lockContention.test(stderr)) throw new GitError(`git ${args[0]} failed: ${stderr}`);
      await sleep(pause, undefined, { signal: this.#signal });
    }
  }

  /** Runs a command whose failure is an answer. It returns the trimmed output, or undefined if git fails. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { exitCode, stdout } = await this.#execute(args);
    return exitCode === 0 ? stdout.trim() : undefined;
  }

  commitOf(revision: string): Promise<string | undefined> {
    return this.ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`);
  }

  async isAncestor(ancestor: string, descendant: string): Promise<boolean> {
    return (await this.ask('merge-base', '--is-ancestor', ancestor, descendant)) !== undefined;
  }

  /** Maps the name of each ref under `prefix`, without that prefix, to its object id. */
  async refs(prefix: string): Promise<Map<string, string>> {
    const listed = await this.run('for-each-ref', '--format=%(objectname) %(refname)', prefix);
    return new Map(
      [...listed.matchAll(/(\w+) ([^\n]+)/g)].map(([, id = '', ref = '']) => [ref.slice(prefix.length), id]),
    );
  }

  async #execute(args: string[], input = ''): Promise<{ exitCode: number | null; stdout: string; stderr: string }> {
    const stderr = new OutputTail([]);
    let stdout = '';
    const { exitCode } = await runProcess({
      ...{
        program: 'git',
        args,
        cwd: this.folder,
        env: environment(this.#config, this.#secret),
        input,
        signal: this.#signal,
      },
      onOutput(text, stream) {
        if (stream === 'stdout') stdout += text;
        else stderr.add(text);
      },
    });
    // The user's own remote may have a credential in its address.
    return { exitCode, stdout, stderr: stderr.text().replace(/(?<=:\/\/)[^/@\s]+@/g, '') };
  }
}

function environment(config: Record<string, string>, secret: SecretSource): Record<string, string> {
  // A hook may be a file of the checkout, and so the work of whoever opened the pull request.
  const noHooks = { 'core.hooksPath': '/dev/null', 'core.fsmonitor': 'false' };
  // A running sandbox keeps the `packed-refs` that it began with, and would miss the refs that moved there.
  const settings = Object.entries({ ...noHooks, 'gc.packRefs': 'false', 'submodule.recurse': 'false', ...config });
  return {
    ...withoutRepositoryVariables(process.env),
    ...noPrompts,
    LC_ALL: 'C',
    ...gitSettingVariables(process.env, [...settings, ...gitHubCredential(secret).settings]),
  };
}
