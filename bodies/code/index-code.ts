import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { BodyContext } from '../plugin-api.ts';
import { type Body, defineBody, outputOf, readValue, StepResult } from '../plugin-api.ts';
import { outlineFormat } from './outline.ts';
import { advanceIndex, deleteFiles, findIndex, insertFiles, listFileHeads, restampFiles } from './queries.ts';
import type { CodeServices } from './services.ts';
import { readTree } from './source-tree.ts';
import { survey } from './survey.ts';

interface Summary {
  filesIndexed: number;
  filesSkipped: number;
  symbols: number;
  edges: number;
  removedFiles: number;
}

const repoName = z
  .string()
  .regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u)
  .describe('one line of up to 200 characters');
const folderName = z
  .string()
  .regex(/^[^\0]+$/)
  .describe("a folder's path");

export const indexCode = (services: () => CodeServices): Body =>
  defineBody({
    description: "Parses a repository's changed source files, and stores their symbols and edges for agents to search.",
    config: z.object({ extras: z.object({}) }),
    outputKey: 'index_summary',
    reads: ['repo_id', 'repo_local_path'],
    supportsDryRun: true,
    async run(ctx) {
      for (;;) {
        const summary = await update(ctx, services());
        if (summary) return StepResult.ok({ mutatedState: outputOf(ctx.config, summary) });
        ctx.log('Another run has indexed this repository meanwhile. Comparing again.');
      }
    },
  });

/** Writes all changes in one transaction. If another run wrote first, it writes and returns nothing. */
async function update(ctx: BodyContext, { database, parsers }: CodeServices): Promise<Summary | undefined> {
  const key = { workspace: ctx.workspaceId, repoId: readValue(ctx, 'repo_id', repoName) };
  const folder = readValue(ctx, 'repo_local_path', folderName);
  const index = await findIndex(database.orm, key);
  const [heads, { files, manifests }] = await Promise.all([
    listFileHeads(database.orm, key),
    readTree(folder, ctx.signal),
  ]);
  const stored = new Map(index?.format === outlineFormat ? heads.map((head) => [head.path, head]) : []);
  const { changed, rows, unchanged, touched, unfit } = await survey(ctx, parsers, { folder, files, stored });
  const present = new Set([...changed, ...unchanged.map(({ path }) => path)]);
  const removed = heads.map(({ path }) => path).filter((path) => !present.has(path));

  if (!ctx.dryRun) {
    const next = { ...key, revision: randomUUID(), format: outlineFormat, manifests };
    const written = await database.transaction(async (orm) => {
      if (!(await advanceIndex(orm, next, index?.revision))) return false;
      await deleteFiles(orm, key, [...removed, ...changed]);
      await insertFiles(orm, key, rows);
      await restampFiles(orm, key, touched);
      ctx.signal.throwIfAborted();
      return true;
    });
    if (!written) return undefined;
  }
  for (const { path, reason } of unfit) ctx.log(`Skipped ${JSON.stringify(path)}: ${reason}`);
  const indexed = ctx.dryRun ? heads : [...unchanged, ...rows];
  return {
    filesIndexed: changed.length,
    filesSkipped: unchanged.length + unfit.length,
    symbols: indexed.reduce((sum, { symbols }) => sum + symbols, 0),
    edges: indexed.reduce((sum, { edges }) => sum + edges, 0),
    removedFiles: removed.length,
  };
}
