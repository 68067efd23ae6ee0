import { createRequire } from 'node:module';
import { parentPort } from 'node:worker_threads';
import { Language as Grammar, Parser, Query } from 'web-tree-sitter';
import { messageOf } from '../../plugin-api.ts';
import { languageOf } from '../languages/index.ts';
import type { Language } from '../languages/language.ts';
import { importedName } from '../outline.ts';
import type { FileRow } from '../queries.ts';
import { outlineOf } from './outliner.ts';

export interface Job {
  path: string;
  text: string;
}

export type Parsed = Omit<FileRow, 'path' | 'stamp' | 'hash'>;

/** `unparsed` is a fault of one file, while `broken` would happen with any file. */
export type Reply = { parsed: Parsed } | { unparsed: string } | { broken: string };

const maxNameLength = 500;
const parseTimeoutMs = 20_000;

const { resolve } = createRequire(import.meta.url);
const loaded = new Map<Language, { parser: Parser; query: Query }>();

await Parser.init();
parentPort?.on('message', async (job: Job) => parentPort?.postMessage(await answer(job)));

async function answer({ path, text }: Job): Promise<Reply> {
  const language = languageOf(path) as Language;
  let tools = loaded.get(language);
  try {
    tools ??= await load(language);
  } catch (error) {
    return { broken: `The ${language.grammar} grammar did not load: ${messageOf(error)}` };
  }
  loaded.set(language, tools);
  try {
    return { parsed: parse(text, language, tools) };
  } catch (error) {
    return { unparsed: messageOf(error) };
  }
}

async function load(language: Language): Promise<{ parser: Parser; query: Query }> {
  const grammar = await Grammar.load(resolve(`@repomix/tree-sitter-wasms/out/tree-sitter-${language.grammar}.wasm`));
  return { parser: new Parser().setLanguage(grammar), query: new Query(grammar, language.query) };
}

function parse(text: string, language: Language, { parser, query }: { parser: Parser; query: Query }): Parsed {
  const deadline = performance.now() + parseTimeoutMs;
  const progressCallback = (): boolean => performance.now() > deadline;
  const tree = parser.parse(text, null, { progressCallback });
  const matches = tree ? query.matches(tree.rootNode, { progressCallback }) : [];
  if (!tree || progressCallback()) throw new Error(`it took over ${parseTimeoutMs / 1000} seconds`);
  const outline = outlineOf(matches, text, language);
  tree.delete();

  const { definitions, references, imports, namespace = null } = outline;
  const mentioned = [...references.map(({ path }) => path.at(-1) ?? ''), ...imports.map(importedName)];
  return {
    namespace,
    outline: JSON.stringify(outline),
    symbols: definitions.length,
    edges: references.length + imports.filter(({ role }) => role !== 'alias').length,
    defines: [...new Set(definitions.map(({ name }) => name))],
    mentions: [...new Set(mentioned)].filter((name) => name.length <= maxNameLength),
  };
}
