import { expect, test } from 'vitest';
import { actionsOf } from './actions.js';
import { guides, readGuide } from './follow.js';
import { matchOutput } from './output.js';

test.each(guides)('%s has commands, and every block but two at most is run', (name) => {
  const guide = readGuide(name);
  expect(actionsOf(guide).filter(({ command }) => command).length).toBeGreaterThan(0);
  expect(guide.split('<!-- Not run').length - 1).toBeLessThanOrEqual(2);
});

test('a block that would not be run is refused', () => {
  expect(() => actionsOf('```sh\nrunchart init\n```\n')).toThrow('is not marked');
  expect(actionsOf('<!-- Not run: it needs root -->\n\n```sh\nreboot\n```\n')).toEqual([]);
});

test('output may differ in ids, times and the order of progress', () => {
  const shown = 'run <run>\n✓ a 3 ms\n✓ b 4 ms\n...\napprove <run>\n';
  expect(matchOutput(shown, 'run 7f\n▸ b running\n✓ b  1.2 s\n✓ a  9 ms\none\ntwo\napprove 7f\n')).toEqual({
    run: '7f',
  });
});

test.each([
  ['another value', 'total: 3\n', 'total: 4\n'],
  ['a further line', 'total: 3\n', 'total: 3\nwarning\n'],
  ['any output where none is shown', '', 'warning\n'],
  ['another status', '✓ a 3 ms\n', '✗ a 3 ms\n'],
  ['another error', '✗ a\n    exit 1\n', '✗ a\n    exit 2\n'],
  ['two values of one name', '<run> <run>\n', 'a b\n'],
])('%s does not fit', (_, shown, output) => {
  expect(matchOutput(shown, output)).toBeUndefined();
});
