import { expect, test } from 'vitest';
import { summarizeError } from '../../api/console/run/summarize-error.ts';

const exited = 'The script exited with code 1:';

test.each([
  ['one line', 'No registry', 'No registry'],
  ['colours and a progress bar', `${exited} 10%\r\x1b[31mDisk full\x1b[0m\r\n`, `${exited} Disk full`],
  [
    'a Node stack with properties',
    `${exited} node:fs:1\n  throw err;\n  ^\n\nError: ENOENT: no such file\n    at open (node:fs:1:1)\n    at main (a.js:2:1) {\n  errno: -2\n}\n\nNode.js v20.20.0`,
    `${exited} … Error: ENOENT: no such file`,
  ],
  [
    'a Python traceback',
    `${exited} Traceback (most recent call last):\n  File "a.py", line 1\n    main()\nKeyError: 'id'`,
    `${exited} … KeyError: 'id'`,
  ],
  [
    "npm's pointer to its log",
    `${exited} npm error Missing script: "test"\nnpm error A complete log of this run can be found in: /tmp/a.log`,
    `${exited} … npm error Missing script: "test"`,
  ],
  [
    "a test runner's timing",
    `${exited} # pass 2\n# fail 1\n# cancelled 0\n# skipped 0\n# todo 0\n# duration_ms 250.7`,
    `${exited} … # fail 1`,
  ],
  ["a body's own stack", 'TypeError: x is null\n    at run (body.js:1:1)', 'TypeError: x is null'],
])('the summary of an error with %s keeps its cause', (_, error, summary) => {
  expect(summarizeError(error)).toBe(summary);
});
