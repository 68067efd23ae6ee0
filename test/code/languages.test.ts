// The same small program in each language: a Disk is a Store, and `main` calls a helper and the disk's `save`.
import { beforeEach, expect, test } from 'vitest';
import { toolsOfAgent } from '../agents/tools.ts';
import { freshFolder, useEngine } from '../support/index.ts';
import { index, write } from './sources.ts';

const host = useEngine();
let ask: Awaited<ReturnType<typeof toolsOfAgent>>;
beforeEach(async () => {
  ask = await toolsOfAgent(host);
});

const typed = (extension: string, result: string) => ({
  [`store.${extension}`]: 'export interface Store {\n  save(): void;\n}\nexport const helper = () => 1;',
  [`disk.${extension}`]:
    "import type { Store } from './store.js';\nexport class Disk implements Store {\n  save() {}\n}",
  [`main.${extension}`]: `import { Disk } from './disk';\nimport * as store from './store';\nfunction main(disk: Disk) {\n  store.helper();\n  disk.save();\n  return ${result};\n}`,
});

const programs = {
  TypeScript: typed('ts', '<number>1'),
  TSX: typed('tsx', '<p>Done</p>'),
  JavaScript: {
    'store.js': 'class Store {\n  save() {}\n}\nfunction helper() {}\nmodule.exports = { Store, helper };',
    'disk.mjs': "import { Store } from './store.js';\nexport class Disk extends Store {\n  save() {}\n}",
    'main.js':
      "import { Disk } from './disk.mjs';\nconst { helper } = require('./store');\nfunction main() {\n  helper();\n  const disk = new Disk(); disk.save();\n}",
  },
  Python: {
    'app/store.py': 'class Store:\n    def save(self): pass\n\ndef helper(): pass',
    'app/disk.py': 'from .store import Store\nclass Disk(Store):\n    def save(self): pass',
    'main.py':
      'from app.disk import Disk\nimport app.store as store\ndef main(disk: Disk):\n    store.helper()\n    disk.save()',
  },
  Go: {
    'go.mod': 'module example.com/app',
    'store/store.go': 'package store\ntype Store interface { save() }\n\nfunc helper() {}',
    'store/disk.go': 'package store\ntype Disk struct{}\nfunc (d *Disk) save() {}',
    'store/main.go': 'package store\n\nfunc main(disk *Disk) {\n\thelper()\n\tdisk.save()\n}',
  },
  Rust: {
    'Cargo.toml': '[package]\nname = "app"',
    'src/store.rs': 'pub trait Store {\n    fn save(&self);\n}\npub fn helper() {}',
    'src/disk.rs': 'use crate::store::Store;\npub struct Disk; impl Store for Disk {\n    fn save(&self) {}\n}',
    'src/main.rs':
      'mod store; mod disk;\nuse disk::Disk;\nfn main(disk: &Disk) {\n    store::helper();\n    disk.save();\n}',
  },
  Java: {
    'lib/Store.java': 'package lib;\npublic interface Store {\n  void save();\n  static void helper() {}\n}',
    'lib/Disk.java': 'package lib;\npublic class Disk implements Store {\n  public void save() {}\n}',
    'Main.java':
      'import lib.Disk; import lib.Store;\nclass Main {\n  void main(Disk disk) {\n    Store.helper();\n    disk.save();\n  }\n}',
  },
  PHP: {
    'src/Store.php': '<?php namespace App;\ninterface Store { function save(); }\n\nfunction helper() {}',
    'src/Disk.php': '<?php namespace App;\nclass Disk implements Store {\n  function save() {}\n}',
    'main.php':
      '<?php\nuse App\\Disk; use function App\\helper;\nfunction main(Disk $disk) {\n  helper();\n  $disk->save();\n}',
  },
  Dart: {
    'pubspec.yaml': 'name: app',
    'lib/store.dart': 'abstract class Store {\n  void save();\n}\nvoid helper() {}',
    'lib/disk.dart': "import 'store.dart';\nclass Disk implements Store {\n  void save() {}\n}",
    'bin/main.dart':
      "import 'package:app/disk.dart';\nimport 'package:app/store.dart';\nvoid main(Disk disk) {\n  helper();\n  disk.save();\n}",
  },
};

test.each(Object.entries(programs))('%s: definitions, callers and implementations', async (language, files) => {
  const [store, disk, main] = Object.keys(files).slice(-3);
  await index(host, write(freshFolder(), files));

  expect(await ask('find_definitions', { name: 'Disk.save' })).toEqual({
    definitions: [{ kind: 'method', qualifiedName: 'Disk.save', file: disk, line: 3, endLine: 3 }],
  });
  expect(await ask('find_callers', { name: 'helper' })).toMatchObject({
    certain: [{ file: main, from: expect.stringMatching(/main$/), line: 4, target: { file: store, line: 4 } }],
    possible: [],
  });
  expect(await ask('find_callers', { name: 'Disk.save' })).toMatchObject({
    certain: [{ file: main, line: 5, target: { file: disk, symbol: 'Disk.save' } }],
    possible: [],
  });
  // In Go no type says what it implements.
  const [found, empty] = language === 'Go' ? ['possible', 'certain'] : ['certain', 'possible'];
  expect(await ask('find_implementations', { name: 'Store' })).toMatchObject({
    [found]: [{ file: disk, from: 'Disk', line: 2, target: { file: store, symbol: 'Store' } }],
    [empty]: [],
  });
});

test('a call that may mean several things is not linked, and a link follows a change in another file', async () => {
  const folder = write(freshFolder(), {
    'a.py': 'def save(): pass',
    'b.py': 'def save(): pass',
    'main.py': 'from a import *\nfrom b import *\ndef main(save_to):\n    save()\n    save_to.save()',
  });
  const linked = async () =>
    (await ask('outline_file', { file: './main.py', fromLine: 4 })).edges.map(({ target }) => target?.file);
  await index(host, folder);
  expect(await linked()).toEqual([undefined, undefined]);
  await index(host, write(folder, { 'b.py': 'def load(): pass' }));
  expect(await linked()).toEqual(['a.py', undefined]);
  expect(await ask('find_callers', { name: 'save' })).toMatchObject({
    certain: [{ line: 4 }],
    possible: [{ line: 5 }],
  });
});

test('a search says which repository or file it lacks, and pages a long list', async () => {
  await expect(ask('find_callers', { name: 'f' })).rejects.toThrow('No repository has a code index');
  const folder = write(freshFolder(), { 'many.py': `def f(): pass\n${'f()\n'.repeat(101)}` });
  for (const repo of ['one', 'two']) await index(host, folder, { repo });
  await expect(ask('find_callers', { name: 'f' })).rejects.toThrow('Set "repo" to one of: one, two');
  await expect(ask('outline_file', { repo: 'one', file: '../many.py' })).rejects.toThrow('The index has no file');
  const { nextOffset } = await ask('find_callers', { name: 'f', repo: 'two' });
  expect((await ask('find_callers', { name: 'f', repo: 'two', offset: nextOffset })).certain).toMatchObject([
    { line: 102 },
  ]);
});
