import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { GitSurvey } from './survey.ts';

const refreshMs = 60_000;

/** Steps outside any repository all have the same identity, so they share one answer for a while. */
let shared: { at: number; key: string; section: Promise<string> } | undefined;

/**
 * Returns the `.gitconfig` of a private home. The user's own is hidden, since it may hold credentials, but a commit
 * needs the name and address from it.
 */
export async function userConfigFor({ top, gitFolders }: GitSurvey): Promise<string> {
  // The automatic cleanup of a repository needs to write files that are read-only in a sandbox.
  const maintenance = '[gc]\nauto = 0\n[maintenance]\nauto = false\n';
  if (gitFolders.length > 0) return maintenance + (await userSection(top));
  const key = JSON.stringify(Object.entries(process.env).filter(([name]) => /^(GIT_|XDG_|HOME$|EMAIL$)/.test(name)));
  if (shared?.key !== key || performance.now() - shared.at > refreshMs) {
    shared = { at: performance.now(), key, section: userSection('/') };
  }
  return maintenance + (await shared.section);
}

/** The section is empty where git is missing or knows no identity. */
async function userSection(cwd: string): Promise<string> {
  const { stdout } = await promisify(execFile)('git', ['var', 'GIT_AUTHOR_IDENT'], { cwd }).catch(() => ({
    stdout: '',
  }));
  const [, name, email] = /^(.*) <(.*)> /.exec(stdout) ?? [];
  const quote = (text = ''): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
  return name === undefined ? '' : `[user]\nname = ${quote(name)}\nemail = ${quote(email)}\n`;
}
