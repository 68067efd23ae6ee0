import assert from 'node:assert/strict';
import {
  escapePlaceholders,
  fillPlaceholders,
  literalPlaceholderWarnings,
  parsePlaceholders,
  placeholdersIn,
} from '../../machines/placeholders.ts';
import type { Target } from './fuzz.ts';

const pieces = [
  ...['{{', '{{', '}}', '}}', '{', '}', '\\', '?', ' ', '\t', '\n', '.', '[', ']', '"', "'", '$', '-', '\0', '\ud800'],
  ...['a', 'é', '😀', '0', '[0]', '["a b"]', "['}}']", '$state', '$trigger', '$steps', '$secret.', '$run.', '$&'],
];
const wellFormed = ['{{a}}', '{{ a.b? }}', '{{$state.a[0]}}', '{{$steps["a.b"].output}}', '\\{{a}}', '{{a[0]}}'];

export const placeholders: Target = {
  generate: (random) =>
    random.inflate(
      random.below(4) ? random.mutate(random.join(wellFormed, 3), pieces, random.below(5)) : random.join(pieces, 20),
    ),

  check(text) {
    const parts = parsePlaceholders(text);
    const count = parts.filter((part) => typeof part !== 'string').length;
    literalPlaceholderWarnings(text, () => true);
    assert.equal(
      fillPlaceholders(escapePlaceholders(text), () => assert.fail('An escaped placeholder was filled')),
      text,
    );

    // A value is inserted as it is, even where it looks like a placeholder or a replacement pattern.
    const value = '{{a}} $& \\';
    const marked = fillPlaceholders(text, () => '§');
    assert.equal(marked.split('§').length, count + 1);
    assert.equal(
      fillPlaceholders(text, () => value),
      marked.split('§').join(value),
    );
    assert.deepEqual(placeholdersIn(`${text}\n{{last}}`).slice(count), [
      { key: 'last', source: 'any', optional: false },
    ]);
    return count > 0 ? 'with placeholders' : 'plain';
  },
};
