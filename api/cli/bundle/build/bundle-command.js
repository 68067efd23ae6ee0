// Bundles the command, because Node takes longer to load its thousand modules one by one than to run a short template.
// It replaces the dist/api/cli/main.js that tsc wrote, so tsc alone also gives a working command, only a slower one.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('../../../..', import.meta.url));
const folder = join(root, 'dist/api/cli/bundle');
const bundle = join(folder, 'command.cjs');
const command = join(root, 'dist/api/cli/main.js');
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Most commands load these packages. The others stay in node_modules, and are loaded by the features that use them. */
const bundled = [
  '@electric-sql/pglite',
  '@hono/node-server',
  '@hono/zod-openapi',
  '@opentelemetry/api',
  'ajv',
  'ajv-formats',
  'commander',
  'croner',
  'drizzle-orm',
  'eventsource-parser',
  'hono',
  'pino',
  'postgres',
  'tar',
  'uuid',
  'xstate',
  'yaml',
  'zod',
];

/** Passes the text of each module that matches `filter` through `edit`. */
function editModules(filter, edit) {
  const load = ({ path }) => ({ contents: edit(readFileSync(path, 'utf8'), path), loader: 'default' });
  return { name: 'edit-modules', setup: ({ onLoad }) => onLoad({ filter }, load) };
}

/** Each of our modules gets the URL of the file that tsc made of it, so that files and workers beside it are found. */
function ownUrls(output, urlOfOutput) {
  return editModules(/\.ts$/, (text, path) => {
    const compiled = join(root, 'dist', relative(root, path)).replace(/\.ts$/, '.js');
    const url = `new URL(${JSON.stringify(relative(dirname(output), compiled))}, ${urlOfOutput}).href`;
    return text.replaceAll('import.meta.url', url);
  });
}

/**
 * PGlite finds its WebAssembly beside its modules. Its version is pinned, so the installed files fit the bundled code.
 * It also declares a `require` of its own, which would hide the one that its `import()` is turned into.
 */
const pglite = editModules(/@electric-sql\/pglite\/dist\/.*\.js$/, (text) =>
  text.replaceAll('import.meta.url', "__urlOf('@electric-sql/pglite')").replaceAll('var require=', 'var ownRequire='),
);

/** Zod's messages in other languages are half of its code, and the command shows none of them. */
const onlyEnglishZod = editModules(/zod\/v4\/locales\/index\.js$/, () => "export { default as en } from './en.js';");

const common = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20.19', logLevel: 'warning' };

for (const name of readdirSync(folder)) if (name.startsWith('command.cjs')) rmSync(join(folder, name));
const { metafile } = await build({
  ...common,
  entryPoints: ['api/cli/bundle/entry.ts'],
  outfile: bundle,
  // Only a script can be given cached code, and such a script cannot call `import()`.
  format: 'cjs',
  supported: { 'dynamic-import': false },
  banner: { js: `"use strict"; const __urlOf = (id) => require('node:url').pathToFileURL(require.resolve(id)).href;` },
  // Only the source, when a test runs it, uses `import.meta.resolve`.
  logOverride: { 'empty-import-meta': 'silent' },
  mainFields: ['module', 'main'],
  external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
    (name) => !bundled.includes(name),
  ),
  // Names are kept for stack traces, and lines are kept short because Node prints the one that threw.
  minifyWhitespace: true,
  lineLimit: 200,
  sourcemap: true,
  sourcesContent: false,
  legalComments: 'none',
  metafile: true,
  plugins: [ownUrls(bundle, '__urlOf(__filename)'), pglite, onlyEnglishZod],
});
writeFileSync(join(folder, 'LICENSES.txt'), bundledPackages().map(licenseOf).join('\n\n'));

await build({
  ...common,
  entryPoints: ['api/cli/bundle/launcher.ts'],
  outfile: command,
  format: 'esm',
  plugins: [ownUrls(command, 'import.meta.url')],
});

function bundledPackages() {
  const folders = Object.keys(metafile.inputs).map((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
  return [...new Set(folders.filter(Boolean))].sort().map((folder) => join(root, folder));
}

function licenseOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return [`===== ${name} ${version} (${license})`, ...texts].join('\n\n');
}
