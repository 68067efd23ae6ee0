// Writes openapi.json: the operations of GitHub's published description that the stand-in serves, without their prose.
//
//   npm pack @octokit/openapi && tar xzf octokit-openapi-*.tgz
//   node test/github/extract.mjs package/generated/api.github.com.json
import { readFileSync, writeFileSync } from 'node:fs';

const wanted = [
  'pulls/list-reviews',
  'pulls/create-review',
  'repos/list-tags',
  'pulls/list',
  'pulls/get',
  'pulls/create',
  'pulls/list-commits',
  'pulls/merge',
  'repos/compare-commits-with-basehead',
  'search/labels',
  'issues/create-comment',
];
const prose = /^(description|summary|title|examples?|tags|externalDocs|x-.*)$/;

const whole = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const extract = {
  openapi: whole.openapi,
  info: { ...whole.info, description: "An extract of GitHub's REST API description, from @octokit/openapi" },
  paths: {},
  components: {},
};

function copy(value, holdsNames = false) {
  if (Array.isArray(value)) return value.map((item) => copy(item));
  if (typeof value !== 'object' || value === null) return value;
  if (typeof value.$ref === 'string') {
    const [, , kind, name] = value.$ref.split('/');
    extract.components[kind] ??= {};
    extract.components[kind][name] ??= copy(whole.components[kind][name]);
  }
  const kept = Object.entries(value).filter(([key]) => holdsNames || !prose.test(key));
  return Object.fromEntries(kept.map(([key, member]) => [key, copy(member, !holdsNames && key === 'properties')]));
}

for (const [path, methods] of Object.entries(whole.paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    if (wanted.includes(operation.operationId))
      extract.paths[path] = { ...extract.paths[path], [method]: copy(operation) };
  }
}
// What the stand-in's replies start from.
const examples = ['pull-request', 'pull-request-simple-items', 'commit-items', 'issue-comment', 'commit-comparison'];
extract.components.examples = Object.fromEntries(examples.map((name) => [name, whole.components.examples[name].value]));
// Any operation can answer with one of these.
copy({ $ref: '#/components/schemas/basic-error' });
writeFileSync(new URL('openapi.json', import.meta.url), `${JSON.stringify(extract)}\n`);
