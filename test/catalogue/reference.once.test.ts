// Makes docs/reference/body-reference.md from the declarations. After a change to one: npx vitest run reference --update
import { BuiltInBodyKeys } from 'runchart';
import { expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { useEngine } from '../support/index.ts';

const host = useEngine();
const builtIn: string[] = Object.values(BuiltInBodyKeys);

/** The page that explains the bodies whose keys start so. The others are in bodies.md. */
const pages = {
  'agents.md#steps': ['conversation', 'team', 'flow.forEach'],
  'catalogue/code.md': ['code', 'skills'],
  'catalogue/meetings.md': ['meeting'],
  'catalogue/review.md': ['github', 'prReview'],
  'catalogue/spaces.md': ['messaging', 'repos', 'pipeline.checkout'],
  'catalogue/tickets.md': ['orchestration'],
};
const pageOf = (key: string) =>
  Object.entries(pages).find(([, starts]) => starts.some((start) => key.startsWith(start)))?.[0] ?? 'bodies.md';

const code = (words: string[]) => words.map((word) => `\`${word}\``).join(', ');
const prose = (text = '') => text.replace(/[<|]/g, '\\$&');

function typesOf(schema): string[] {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``);
  if (schema.anyOf) return schema.anyOf.flatMap(typesOf);
  return [schema.$ref ? 'object' : (schema.type ?? 'any')].flat().filter((type) => type !== 'null');
}

function rowsOf({ properties = {}, required = [] }, prefix = ''): string[] {
  return Object.entries<{ description?: string }>(properties).flatMap(([name, schema]) => {
    if (name === 'extras') return rowsOf(schema, 'extras.');
    const field = `\`${prefix}${name}\`${required.includes(name) ? ' (required)' : ''}`;
    return `| ${field} | ${typesOf(schema).join(', ')} | ${prose(schema.description)} |`;
  });
}

function sectionOf({ key, description, config, reads, writes, routes, outputKey, endsRun, supportsDryRun }): string {
  const listed = (verb: string, keys: string[] | null) =>
    keys === null ? `${verb}: as configured.` : keys.length > 0 && `${verb} ${code(keys)}.`;
  const facts = [
    ...[listed('Reads', reads), listed('Writes', writes), listed('Routes', routes)],
    outputKey && `Its default \`outputKey\` is \`${outputKey}\`.`,
    endsRun && 'It is a last step.',
    supportsDryRun && 'It executes in a dry run.',
    `[More](${pageOf(key)})`,
  ];
  const rows = rowsOf(config);
  const table = rows.length > 0 && ['| Field | Type | Meaning |', '| --- | --- | --- |', ...rows].join('\n');
  return [`## ${key}`, [prose(description), ...facts].filter(Boolean).join(' '), table].filter(Boolean).join('\n\n');
}

test('GET /v1/bodies lists every built-in body, and the reference says what they declare', async () => {
  const { items } = (await (await serveApi(host)).get('/v1/bodies')).body;
  const bodies = items.filter(({ key }) => !key.startsWith('test.')).sort((a, b) => (a.key < b.key ? -1 : 1));
  expect(bodies.map(({ key }) => key)).toEqual(builtIn.toSorted());
  const heading =
    "# Reference of bodies\n\nThis page is generated from the bodies' declarations, which `GET /v1/bodies` gives as JSON.";
  await expect(`${[heading, ...bodies.map(sectionOf)].join('\n\n')}\n`).toMatchFileSnapshot(
    '../../docs/reference/body-reference.md',
  );
});
