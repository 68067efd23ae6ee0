import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Host } from '../support/index.ts';

export function write(folder: string, files: Record<string, string | Buffer>): string {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function runIndex(host: Host, folder: string, { repo = 'app', dryRun = false } = {}) {
  const input = { repo_id: repo, repo_local_path: folder };
  return host.run([{ id: 'index', bodyKey: 'code.index' }], { input, dryRun });
}

/** Indexes a folder, and gives the summary. */
export async function index(...args: Parameters<typeof runIndex>) {
  const { state, error } = await runIndex(...args);
  if (error) throw new Error(error);
  return state.index_summary;
}
