import { createHash } from 'node:crypto';
import type { BodyContext } from '../plugin-api.ts';
import type { Parsers } from './parsing/parsers.ts';
import type { FileHead, FileRow } from './queries.ts';
import { readText, type SourceFile } from './source-tree.ts';

/** Describes how a folder differs from its index. */
export interface Survey {
  /** These files are new or changed. A dry run does not parse them, so it has no rows for them. */
  changed: string[];
  rows: FileRow[];
  unchanged: FileHead[];
  /** These files are unchanged, but have a new stamp. */
  touched: Pick<FileRow, 'path' | 'stamp'>[];
  unfit: { path: string; reason: string }[];
}

/** Reads the files whose stamps are new, and parses those whose text is. */
export async function survey(
  ctx: BodyContext,
  parsers: Parsers,
  { folder, files, stored }: { folder: string; files: SourceFile[]; stored: Map<string, FileHead> },
): Promise<Survey> {
  const found: Survey = { changed: [], rows: [], unchanged: [], touched: [], unfit: [] };
  const failure = new AbortController();

  async function look({ path, stamp, unfit }: SourceFile, signal: AbortSignal): Promise<string | undefined> {
    if (unfit) return unfit;
    const before = stored.get(path);
    if (stamp !== '' && before?.stamp === stamp) return void found.unchanged.push(before);
    const text = await readText(folder, path).catch((error: NodeJS.ErrnoException) => error);
    if (typeof text !== 'string') return `it cannot be read (${text.code})`;
    if (text.includes('\0')) return 'it is binary';
    const hash = createHash('sha256').update(text).digest('base64url');
    if (before?.hash === hash) {
      if (stamp !== before.stamp) found.touched.push({ path, stamp });
      return void found.unchanged.push(before);
    }
    if (!ctx.dryRun) {
      const reply = await parsers.parse({ path, text }, signal);
      if ('broken' in reply) throw new Error(reply.broken);
      if ('unparsed' in reply) return reply.unparsed;
      found.rows.push({ path, stamp, hash, ...reply.parsed });
    }
    return void found.changed.push(path);
  }

  const queue = files.values();
  let done = 0;
  async function lane(): Promise<void> {
    const signal = AbortSignal.any([ctx.signal, failure.signal]);
    for (const file of queue) {
      signal.throwIfAborted();
      const reason = await look(file, signal);
      if (reason !== undefined) found.unfit.push({ path: file.path, reason });
      if (++done % 100 === 0 || done === files.length) ctx.progress({ done, total: files.length });
    }
  }
  // There are more lanes than threads, so that the next file has been read when a thread becomes free.
  const lanes = Array.from({ length: parsers.size * 3 }, () => lane().catch((error) => failure.abort(error)));
  await Promise.all(lanes);
  failure.signal.throwIfAborted();
  return found;
}
