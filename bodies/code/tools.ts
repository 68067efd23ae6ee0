import { posix } from 'node:path';
import { z } from 'zod';
import type { Orm } from '../plugin-api.ts';
import { type AgentTool, defineTool, listWorktrees, RunchartError, show, type ToolCaller } from '../plugin-api.ts';
import { CodeIndex, type IndexedFile } from './linking/code-index.ts';
import { outlineFormat } from './outline.ts';
import { findIndex, indexedRepos } from './queries.ts';
import { findCallers } from './search/callers.ts';
import { findDefinitions, type SymbolQuery } from './search/definitions.ts';
import { findImplementations } from './search/implementations.ts';
import type { Edge } from './search/mentions.ts';
import { edgesIn, viewEdge, viewSymbol } from './search/views.ts';

const pageSize = 100;

const line = z.string().regex(/^[^\0]+$/, 'Expected a name');
const common = {
  repo: z.string().optional().describe("The repository's id. Default: that of your checkout, or the only one"),
  offset: z.int().min(0).default(0).describe(`Each list has up to ${pageSize} items, from this one on`),
};
const symbolInput = z.object({
  name: line.describe('As in the source, with its case: "save", or "Store.save"'),
  file: line.optional().describe('Only the symbol that this file defines'),
  ...common,
});

export function codeTools(orm: Orm): Record<string, AgentTool> {
  const symbolTool = (
    description: string,
    search: (index: CodeIndex, query: SymbolQuery) => Promise<Record<string, unknown[]>>,
  ): AgentTool =>
    defineTool({
      description,
      input: symbolInput,
      async handle({ name, file, repo, offset }, caller) {
        const index = await openIndex(orm, caller, repo);
        const path = file === undefined ? undefined : (await requireFile(index, file)).path;
        return pageOf(await search(index, { name: name.replace(/::|->/g, '.'), file: path }), offset);
      },
    });

  return {
    find_definitions: symbolTool(
      'Finds where the code index has a function, method, type or constant of this name.',
      async (index, query) => ({ definitions: (await findDefinitions(index, query)).map(viewSymbol) }),
    ),
    find_callers: symbolTool(
      'Finds the calls of a function, method or class in the code index. Those under `possible` have its name, and may mean another.',
      async (index, query) => viewFound(await findCallers(index, query)),
    ),
    find_implementations: symbolTool(
      'Finds in the code index what extends or implements a type, or overrides a method. Those under `possible` match by name only.',
      async (index, query) => viewFound(await findImplementations(index, query)),
    ),
    outline_file: defineTool({
      description:
        "Gives a file's symbols from the code index, and its imports, calls and supertypes with where they lead.",
      input: z.object({
        file: line.describe("From the repository's top folder"),
        fromLine: z.int().default(1),
        toLine: z.int().optional(),
        ...common,
      }),
      async handle({ file: path, fromLine, toLine = Number.POSITIVE_INFINITY, repo, offset }, caller) {
        const index = await openIndex(orm, caller, repo);
        const file = await requireFile(index, path);
        const symbols = file.definitions
          .filter(({ line, endLine }) => endLine >= fromLine && line <= toLine)
          .map(({ name, ...shown }) => shown);
        return pageOf({ symbols, edges: await edgesIn(index, file, fromLine, toLine) }, offset);
      },
    }),
  };
}

/** Opens the index of the named repository, or else of the one in the caller's space, or else of the only one. */
async function openIndex(orm: Orm, { workspace, spaceId }: ToolCaller, named: string | undefined): Promise<CodeIndex> {
  const indexed = await indexedRepos(orm, workspace);
  if (indexed.length === 0)
    throw new RunchartError('not-found', 'No repository has a code index. Read the files instead');
  const inSpace = (await listWorktrees(orm, workspace, [spaceId])).map(({ repoId }) => repoId);
  const wanted = named === undefined ? inSpace : [named];
  const [repoId, second] = indexed.filter((id) => wanted.length === 0 || wanted.includes(id));
  const choice = `Set "repo" to one of: ${indexed.join(', ')}`;
  if (second !== undefined)
    throw new RunchartError('invalid-input', `Several repositories have a code index. ${choice}`);
  const row = repoId === undefined ? undefined : await findIndex(orm, { workspace, repoId });
  if (!row)
    throw new RunchartError('not-found', `There is no code index of ${wanted.map(show).join(' or ')}. ${choice}`);
  if (row.format !== outlineFormat) {
    throw new RunchartError('conflict', `The index of ${show(row.repoId)} is another release's. Run index_code again`);
  }
  return CodeIndex.open(orm, row);
}

async function requireFile(index: CodeIndex, path: string): Promise<IndexedFile> {
  const [file] = await index.files([posix.normalize(path)]);
  if (file) return file;
  throw new RunchartError(
    'not-found',
    `The index has no file ${show(path)}. Paths start at the repository's top folder`,
  );
}

function viewFound({ certain, possible }: { certain: Edge[]; possible: Edge[] }): Record<string, unknown[]> {
  const view = (edge: Edge): object => ({ file: edge.file.path, ...viewEdge(edge) });
  return { certain: certain.map(view), possible: possible.map(view) };
}

function pageOf(lists: Record<string, unknown[]>, offset: number): object {
  const end = offset + pageSize;
  const page = Object.entries(lists).map(([name, list]) => [name, list.slice(offset, end)]);
  const hasMore = Object.values(lists).some(({ length }) => length > end);
  return { ...Object.fromEntries(page), ...(hasMore && { nextOffset: end }) };
}
