import { describe, expect, test } from 'vitest';
import { configOf, errorsOf, issue, load, yamlStep } from './loading.ts';

describe('a bare word', () => {
  test.each(['3.10', 'no', '007', '1e3', '0x1F', '42', 'true', 'True', '.inf', '2024-01-01', '9007199254740993'])(
    '%s is that text where text is meant',
    (word) => {
      const { definition } = load(`
        id: ${word}
        inputs: [{ key: k, defaultValue: ${word} }, { key: s, type: select, options: [${word}], defaultValue: ${word} }]
        steps:
          - { id: ${word}, bodyKey: typed, label: ${word}, extras: { version: ${word} } }
          - { id: next, after: ${word}, script: ${word} }`);
      expect(definition).toMatchObject({
        id: word,
        inputs: [{ defaultValue: word }, { options: [word], defaultValue: word }],
        steps: [
          {},
          { id: word, config: { label: word, extras: { version: word } } },
          { triggers: [{ sourceStepIds: [word] }], config: { script: word } },
        ],
      });
    },
  );

  test('is a number where a number is meant', () => {
    const source = yamlStep(
      'bodyKey: typed\ntimeoutMs: 1e3\nextras: { ratio: 0.70 }\noutputSchema: { type: number, maximum: 1.0, enum: [0.50] }',
    );
    expect(configOf(source)).toEqual({
      timeoutMs: 1000,
      extras: { ratio: 0.7 },
      outputSchema: { type: 'number', maximum: 1, enum: [0.5] },
    });
  });

  test('is a number in a free-form value only if nothing is lost', () => {
    const source = yamlStep('bodyKey: any\nextras: { all: [3.10, 007, no, 9007199254740993, 3.5, 7, true], 1.10: x }');
    expect(configOf(source).extras).toEqual({
      all: ['3.10', '007', 'no', '9007199254740993', 3.5, 7, true],
      '1.10': 'x',
    });
  });

  test('is not a flag, and text in quotes is not a number', () => {
    expect(errorsOf(yamlStep('script: x\ncontinueOnFail: no\ntimeoutMs: "5"'))).toEqual([
      issue('schema', 'continueOnFail must be true or false, not the text "no"', { line: 5, column: 21 }),
      issue('schema', 'timeoutMs must be a number, not the text "5"', { line: 6 }),
    ]);
  });
});

test('a byte-order mark, CRLF and document markers change nothing', () => {
  const source = yamlStep('script: |\n  echo one\n  echo two');
  expect(load(`\uFEFF---\n${source}---\n`.replaceAll('\n', '\r\n'))).toEqual(load(source));
  expect(configOf(source).script).toBe('echo one\necho two\n');
});

test('anchors and merge keys share settings', () => {
  const source = 'id: t\nsteps:\n  - &base { id: a, script: x, timeoutMs: 5 }\n  - { id: b, <<: *base, script: y }';
  expect(configOf(source)).toEqual({ script: 'y', timeoutMs: 5 });
});

test.each([
  ['a bare placeholder', yamlStep('script: {{x}}'), 'in quotes', 4, 13],
  ['a bare placeholder before text', yamlStep('script: {{x}} --flag'), 'in quotes', 4],
  ['a placeholder in a flow object', 'id: t\nsteps:\n  - { id: a, script: echo {{x}} }', 'in quotes', 3],
  ['a duplicate key', yamlStep('script: a\nscript: b'), 'twice, first on line 4', 5, 5],
  ['a duplicate key in JSON', '{"id": "t", "id": "u", "steps": [{"id": "a", "script": "x"}]}', 'twice', 1, 13],
  ['a tab', 'id: t\nsteps:\n\t- id: a', 'Indent with spaces', 3, 1],
  ['a tab inside a step', 'id: t\nsteps:\n  - id: a\n\trun: x\n    cwd: y', 'Indent with spaces', 4, 1],
  ['a no-break space', 'id:\u00A0t\nsteps: []', 'no-break space', 1, 1],
  ['a second document', `${yamlStep('script: a')}---\nid: u`, 'second YAML document', 5, 1],
  ['a negated command', yamlStep('script: ! grep x file'), 'drops a "!"', 4],
  ['a tag', yamlStep('script: !include run.sh'), 'in quotes', 4, 13],
  ['a glob', yamlStep('script: *.sh'), 'No anchor', 4, 13],
  ['an alias inside its anchor', yamlStep('bodyKey: any\nextras: &a { self: *a }'), 'No anchor', 5],
  ['an empty file', '# nothing\n', 'must be an object', 1, 1],
  ['a list', '- id: a', 'not a list', 1, 1],
])('%s is refused with its place', (_name, source, text, line, column = expect.any(Number)) => {
  expect(errorsOf(source)).toEqual([issue('schema', text, { line, column })]);
});

test.each([
  ['both fences', `\`\`\`yaml\n${yamlStep('run: a')}\`\`\`\n`, 1],
  ['a fence of tildes, after a blank line', `\n~~~\n${yamlStep('run: a')}~~~\n`, 2],
  ['an indented fence', `  \`\`\`yaml\n  id: t\n  \`\`\`\n`, 1],
  ['only the closing fence', `${yamlStep('run: |\n  a')}\`\`\`\n`, 6],
  ['a sentence before the fence', `Here it is:\n\n\`\`\`yaml\n${yamlStep('run: a')}\`\`\`\n`, 3],
  ['a fence around JSON', '```json\n{"id": "t", "steps": [{"id": "a", "run": "x"}]}\n```', 1],
])('a template that is pasted with %s is told so', (_name, source, line) => {
  expect(errorsOf(source)).toEqual([issue('schema', 'Markdown code fence', { line })]);
});

test('a fence in a prompt is text, and is not blamed for another mistake', () => {
  const source = yamlStep('bodyKey: any\nprompt: |\n  ```js\n  x\n  ```');
  expect(configOf(source).prompt).toBe('```js\nx\n```\n');
  expect(errorsOf(`${source}name: a: b`)).toEqual([issue('schema', 'in quotes')]);
});

test.each([
  ['run: a\ntimeoutMs: "5000"', '5000'],
  ["run: a\nretryPolicy: { maxAttempts: '3' }", '3'],
  ['run: a\nrepeat: { until: { step: a }, max: "3" }', '3'],
  ['ask: a\nquorum: "2"', '2'],
  ['bodyKey: typed\nextras: { ratio: "0.5" }', '0.5'],
  ['run: a\ncontinueOnFail: "true"', 'true'],
])('the quotes in %j are named as the cause', (fields, value) => {
  expect(errorsOf(yamlStep(fields))).toEqual([issue('schema', `Quotes make it text, so write ${value} without them.`)]);
});

test.each(['run: a\ncontinueOnFail: "1"', 'run: a\nsecrets: "5"'])('%j would be wrong without quotes too', (fields) => {
  expect(errorsOf(yamlStep(fields)).map(({ message }) => message.includes('Quotes'))).toEqual([false]);
});
