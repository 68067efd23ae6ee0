import assert from 'node:assert/strict';
import { appendFileSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Language, Parser } from 'web-tree-sitter';
import { reading, stepCost, stepFigure } from '../figures.js';
import { openEngine } from '../pipelines.js';
import { alternate } from '../timing.js';

const installed = fileURLToPath(new URL('../../../node_modules', import.meta.url));
/** Packages that ship their sources. */
const SOURCES = ['zod/src', 'ajv/lib', 'execa/lib', 'commander/lib', 'pino/lib'];
const CHANGED = 'ajv/lib/core.ts';
const GRAMMARS = { '.ts': 'typescript', '.js': 'javascript' };

async function costOf(work) {
  const from = reading();
  await work();
  return stepCost(from, reading(), 1);
}

/** On one thread, with the texts read and the grammars loaded beforehand. */
async function bareParse(files) {
  await Parser.init();
  const parsers = {};
  for (const [extension, grammar] of Object.entries(GRAMMARS)) {
    const wasm = join(installed, `@repomix/tree-sitter-wasms/out/tree-sitter-${grammar}.wasm`);
    parsers[extension] = new Parser().setLanguage(await Language.load(wasm));
  }
  return () => {
    for (const { path, text } of files) parsers[extname(path)].parse(text).delete();
  };
}

export async function measure({ home, databaseUrl, scaled }) {
  const folder = join(home, 'sources');
  for (const source of SOURCES) cpSync(join(installed, source), join(folder, source), { recursive: true });
  const files = readdirSync(folder, { recursive: true })
    .filter((path) => extname(path) in GRAMMARS)
    .map((path) => ({ path, text: readFileSync(join(folder, path), 'utf8') }));
  const lines = files.reduce((sum, { text }) => sum + text.split('\n').length - 1, 0);
  assert.ok(lines >= 100_000);
  const parse = await bareParse(files);

  const templates = [{ id: 'index', steps: [{ id: 'index', bodyKey: 'code.index' }] }];
  let engine;
  let repos = 0;
  const index = (filesIndexed) =>
    costOf(async () => {
      const { id } = await engine.start('index', { input: { repo_id: `repo${repos}`, repo_local_path: folder } });
      assert.equal((await engine.wait(id)).state.index_summary.filesIndexed, filesIndexed);
    });
  // A new engine has no parsing thread yet.
  async function restart() {
    await engine?.close();
    engine = await openEngine({ home, databaseUrl, templates });
  }
  function change() {
    appendFileSync(join(folder, CHANGED), 'added();\n');
    return index(1);
  }

  const [bare, first, warm, cold] = await alternate(
    { warmups: 1, samples: scaled(5) },
    () => costOf(parse),
    async () => {
      repos++;
      await restart();
      return index(files.length);
    },
    change,
    () => restart().then(change),
  );
  await engine.close();
  const size = `${lines.toLocaleString('en-US')} lines`;
  return [
    stepFigure({ title: `code.index of ${size}, against a bare tree-sitter parse`, limit: 3 }, first, bare),
    stepFigure({ title: 'code.index after one file changes, against its first run', limit: 0.1 }, warm, first),
    stepFigure({ title: 'The same in an engine that has just started', limit: 0.1 }, cold, first),
  ];
}
