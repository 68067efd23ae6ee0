import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { check } from 'runchart';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createProgram } from '../../api/cli/program.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const read = (file) => readFileSync(join(root, file), 'utf8');
const manual = readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' }).filter((name) =>
  name.endsWith('.md'),
);
const pages = ['README.md', ...manual.map((name) => `docs/${name}`)];
const prose = (page) => read(page).replace(/^```.*?^```/gms, '');
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => text);
const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('the table of contents lists every page', () => {
  expect(manual.filter((page) => !read('docs/README.md').includes(`](${page})`))).toEqual(['README.md']);
});

test.each(pages)('the links of %s lead somewhere', (page) => {
  const links = [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor && !anchors(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('every piece of YAML parses, and every whole template is valid', () => {
  const templates = pages.flatMap((page) => blocks(page, 'yaml').map((text) => parse(text))).filter((each) => each?.id);
  const whole = templates.filter((each) => each.steps);
  expect(whole.length).toBeGreaterThan(3);
  for (const template of whole) {
    const errors = check(template).issues.filter(({ severity }) => severity === 'error');
    expect(errors, template.id).toEqual([]);
  }
});

test('every command that the manual shows exists, with its flags', () => {
  const lines = pages.flatMap((page) =>
    blocks(page, 'sh').flatMap((text) => text.match(/(?<=^ *|npx |\$\(|=\S+ |[&|] )runchart [a-z][^#|&)\n]*/gm) ?? []),
  );
  expect(lines.length).toBeGreaterThan(10);
  for (const line of lines) {
    const words = line.split(/\s+/).slice(1);
    const chain = [createProgram()];
    while (chain[0]?.commands.length > 0) {
      const name = words.shift();
      chain.unshift(chain[0].commands.find((command) => command.name() === name));
    }
    expect(chain[0], line).toBeDefined();
    const known = chain.flatMap(({ options }) => options.flatMap(({ short, long }) => [short, long]));
    expect(known, line).toEqual(expect.arrayContaining(words.filter((word) => /^--?[a-z][a-z-]*$/.test(word))));
  }
});

/** Reads the members of a union of strings from its declaration, since a type is not there at run time. */
function membersOf(file, type) {
  const [declaration] = read(file)
    .replace(/\/\*\*.*?\*\//gs, '')
    .match(new RegExp(`export type ${type} =[^;]*`));
  return [...declaration.matchAll(/'([\w-]+)'/g)].map(([, code]) => code);
}

test('troubleshooting has a remedy for every code, and for no other', () => {
  const [, errors, issues] = read('docs/troubleshooting.md').split(/^## By (?:error code|the code of .*)$/m);
  const codesIn = (section) => [...section.matchAll(/^\| `([\w-]+)`/gm)].map(([, code]) => code);
  const errorCodes = [
    ...membersOf('machines/errors.ts', 'ErrorCode'),
    ...membersOf('api/http/problem.ts', 'ProblemCode'),
  ];
  expect(codesIn(errors)).toEqual(errorCodes.toSorted());
  expect(codesIn(issues)).toEqual(membersOf('machines/template/issue.ts', 'IssueCode').toSorted());
});
