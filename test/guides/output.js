// Compares a command's output with what a guide shows. Apart from spacing and blank lines, these may differ:
//
// - `<name>` stands for a value that changes, such as an id. Later commands of the guide get the value in its place.
// - A line of `...` stands for any lines.
// - Durations and times match any other.
// - Lines of progress depend on timing. Each one that is shown must be there, but in any order and among others.

const progressEntry = /^[·▸…✓✔✗-] .*\n(?: {4}.*\n|\n(?= {4}))*/gm;
const duration = /\b\d+(?:\.\d+)? ?(?:ms|s)\b|\b\d+ min \d+ s\b/g;
const time = /\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+Z)?/g;

/** Returns the value of each `<name>` if the output fits what is shown, and otherwise undefined. */
export function matchOutput(shown, output) {
  const [expected, actual] = [shown, output].map((text) => {
    const whole = `${text}\n`;
    return {
      progress: (whole.match(progressEntry) ?? []).map(linesOf),
      rest: linesOf(whole.replace(progressEntry, '')),
    };
  });
  const found = [
    ...expected.progress.map((entry) => actual.progress.map((each) => matchLines(entry, each)).find(Boolean)),
    matchLines(expected.rest, actual.rest),
  ];
  return found.every(Boolean) ? Object.assign({}, ...found) : undefined;
}

function linesOf(text) {
  return text
    .split('\n')
    .map((line) => line.replace(duration, '1 ms').replace(time, 'TIME').replace(/\s+/g, ' ').trim())
    .filter(Boolean);
}

function matchLines(expected, actual) {
  const named = new Set();
  function wildcard(_, name) {
    if (named.has(name)) return `\\k<${name}>`;
    named.add(name);
    return `(?<${name}>\\S+?)`;
  }
  const patternOf = (line) =>
    line === '...'
      ? '(?:.*\n)*?'
      : `${line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/<([a-z]\w*)>/g, wildcard)}\n`;
  const match = new RegExp(`^${expected.map(patternOf).join('')}$`).exec(actual.map((line) => `${line}\n`).join(''));
  return match ? { ...match.groups } : undefined;
}
