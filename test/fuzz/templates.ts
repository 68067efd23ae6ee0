import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { loadOptionsOf } from '../../api/library/options.ts';
import { compileChart } from '../../machines/chart/compile.ts';
import { RunchartError } from '../../machines/errors.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import type { Target } from './fuzz.ts';
import type { Random } from './random.ts';

const options = loadOptionsOf({});

/** Returns undefined if the template is refused as it should be. Any other error is a crash. */
function load(text: string) {
  try {
    return loadTemplate(text, options).definition;
  } catch (error) {
    if (!(error instanceof RunchartError && error.code === 'invalid-template')) throw error;
    assert.ok(
      error.issues?.some(({ severity }) => severity === 'error'),
      'A refusal names no error',
    );
    return undefined;
  }
}

/** The inputs start from the manual's short templates, so they use what the language has today. */
function templatesInManual(): string[] {
  const docs = new URL('../../docs/', import.meta.url);
  const names = readdirSync(docs, { recursive: true, encoding: 'utf8' }).sort();
  const texts = names.flatMap((name) => {
    if (!/\.(yaml|md)$/.test(name)) return [];
    const text = readFileSync(new URL(name, docs), 'utf8');
    return name.endsWith('.yaml')
      ? [text]
      : [...text.matchAll(/^```yaml.*\n([\s\S]*?)^```/gm)].map(([, block]) => block);
  });
  const whole = texts.map((text) => (text.startsWith('- ') ? `steps:\n${text}` : text));
  return whole
    .map((text) => (/^id:/m.test(text) ? text : `id: t\n${text}`))
    .filter((text) => text.length < 1000 && load(text));
}

const seeds = templatesInManual();
const values = seeds.flatMap((text) => [JSON.stringify(parse(text)), JSON.stringify(load(text))]);
const containersOf = (value) =>
  typeof value === 'object' && value ? [value, ...Object.values(value).flatMap(containersOf)] : [];
const members = values.flatMap((json) => containersOf(JSON.parse(json)).flatMap((each) => Object.entries(each)));
const fields = members.filter(([key]) => !/^\d/.test(key));
const oddValues = [
  null,
  true,
  0,
  -1,
  1.5,
  1e21,
  '',
  ' ',
  'a',
  '{{a}}',
  '{{$steps.a}}',
  '__proto__',
  '\0',
  [],
  {},
  [[]],
  [null],
  [{}],
  { $ref: '#' },
];
const oddKeys = ['__proto__', 'constructor', 'toString', '', '<<', 'length'];
const pieces = [
  ...'\n\t :-,[]{}"\'#|>!&*?%@`\\\r\0\ufeff\u00a0',
  ...[
    '\n  ',
    '\n- ',
    ': ',
    '&a ',
    '*a',
    '<<: *a\n',
    '---\n',
    '!!str ',
    '!!int ',
    '{{a}}',
    'null',
    '~',
    '.inf',
    '0x1F',
    '1e999',
    '? ',
  ],
];

/** Changes fields of a template's value. That gets past the YAML parser, which most changes to the text do not. */
function mutateValue(random: Random): string {
  const root = JSON.parse(random.pick(values));
  for (let times = 1 + random.below(3); times > 0; times--) {
    const container = random.pick(containersOf(root));
    const [field, usual] = random.pick(fields);
    const present = random.pick([...Object.keys(container), '0']);
    const key = Array.isArray(container) ? present : random.pick([present, field, field, random.pick(oddKeys)]);
    const old = container[key];
    const changed = typeof old === 'string' ? random.inflate(random.mutate(old, pieces, 1)) : usual;
    const value = structuredClone(random.pick([usual, usual, changed, random.pick(oddValues), undefined]));
    Object.defineProperty(container, key, { value, enumerable: true, configurable: true, writable: true });
  }
  return JSON.stringify(root);
}

export const templates: Target = {
  generate: (random) =>
    random.inflate(
      random.below(2) ? mutateValue(random) : random.mutate(random.pick(seeds), pieces, 1 + random.below(3)),
    ),

  check(text) {
    const definition = load(text);
    if (!definition) return 'refused';
    compileChart(definition, options.bodies);
    const fullForm = JSON.stringify(definition);
    assert.deepEqual(
      JSON.parse(JSON.stringify(loadTemplate(JSON.parse(fullForm), options).definition)),
      JSON.parse(fullForm),
    );
    return 'loaded';
  },
};
