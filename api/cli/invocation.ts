import { constants } from 'node:os';
import { messageOf } from '../../machines/errors.ts';
import { problem, problemOf } from '../http/problem.ts';
import { ExitCode, UsageError } from './exit.ts';
import { note, printJson } from './print/terminal.ts';
import { readSettings, type Settings } from './settings.ts';
import { printIssues, TemplateFileError } from './template-file.ts';

/** Every command is given this object. */
export interface Invocation {
  json: boolean;
  workspace: string;
  /** Whether `--workspace` was given. If not, a server's token that belongs to a workspace works in that one. */
  namesWorkspace: boolean;
  settings: Settings;
  /** Aborts when the process is told to stop. */
  signal: AbortSignal;
}

/** `npx` forwards a Ctrl-C that the terminal has already sent, so a repeat within this time does not force an exit. */
const echoMs = 1000;

/** Calls a command, and turns whatever ends it into a message and an exit code. */
export async function invoke(
  options: { json?: boolean; workspace?: string },
  command: (invocation: Invocation) => Promise<number>,
): Promise<number> {
  const stop = new AbortController();
  let stopped: { at: number; exitCode: number } | undefined;
  const stopWith = (exitCode: number): void => {
    stopped ??= { at: performance.now(), exitCode };
    stop.abort();
  };
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      if (stopped && performance.now() - stopped.at > echoMs) process.exit(stopped.exitCode);
      stopWith(128 + constants.signals[name]);
    });
  }
  let outputError: Error | undefined;
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // A reader such as `head` has closed the pipe because it has read enough, which is not an error.
    if (error.code === 'EPIPE') return stopWith(ExitCode.ok);
    if (!outputError) note(`runchart: cannot write the output: ${error.message}`);
    outputError = error;
    process.exitCode = ExitCode.refused;
    stopWith(ExitCode.refused);
  });
  // A run should not be interrupted just because nobody reads its progress.
  process.stderr.on('error', () => {});

  const { json = false, workspace = 'default' } = options;
  try {
    const settings = await readSettings(process.env);
    const exitCode = await command({
      json,
      workspace,
      namesWorkspace: options.workspace !== undefined,
      settings,
      signal: stop.signal,
    });
    return outputError ? ExitCode.refused : exitCode;
  } catch (error) {
    if (stopped) return stopped.exitCode;
    report(error, json);
    return ExitCode.refused;
  }
}

function report(error: unknown, json: boolean): void {
  if (error instanceof TemplateFileError) printIssues(error.file, error.issues ?? []);
  else note(`runchart: ${messageOf(error)}`);
  if (!json) return;
  const refusal = error instanceof UsageError ? problem('invalid-request', '') : problemOf(error);
  printJson({ ...refusal, detail: messageOf(error) });
}
