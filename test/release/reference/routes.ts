import type { Operation } from '../../../runtime/contract/operation.ts';
import { code, page, paragraphs, sentence, table } from './markdown.ts';

/** A route is listed in the first section whose pattern its path matches. */
const sections: [title: string, paths: RegExp, explanation: string][] = [
  ['Templates', /^\/v1\/(templates|check|bodies|schemas)/, '[Saving from an editor](../http.md#saving-from-an-editor)'],
  ['Runs', /^\/v1\/(runs|gates)/, '[How runs behave](engine.md), and [Managing runs](runs.md)'],
  ['Triggers and events', /^\/v1\/(triggers|github|deliveries|events)|^\/webhooks/, '[Triggers](triggers.md)'],
  ['Agents and tasks', /^\/v1\/(agents|teams|tasks)|^\/mcp/, '[Agents](agents.md), and [Tasks and MCP](tasks.md)'],
  ['Access', /^\/v1\/(tokens|audit|me|workspaces)\b/, '[Security](security.md)'],
  ['The server', /^\/(healthz|metrics|v1\/workers)/, '[Operation](../operation.md), and [Workers](workers.md)'],
  ['Repositories and spaces', /^\/v1\/(repos|spaces)/, '[Repositories and spaces](catalogue/spaces.md)'],
  ['Tickets', /^\/v1\/(tickets|orchestrations)/, '[Tickets and orchestrations](catalogue/tickets.md)'],
  ['Skills', /^\/v1\/skills/, '[Skills](catalogue/code.md#skills)'],
  ['Meetings', /^\/v1\/(meetings|voice-profiles)/, '[Meetings](catalogue/meetings.md)'],
];

const isPaging = (name: string) => name === 'limit' || name === 'cursor';

function signatureOf({ name, input, positional, methodOn }: Operation): string {
  if (methodOn === 'none') return '';
  const options = Object.keys(input.shape).filter((field) => !positional.includes(field) && !isPaging(field));
  const parameters = options.length > 0 ? [...positional, `{${options.join(', ')}}`] : positional;
  return code(`${methodOn === 'engine' ? 'engine.' : ''}${name}(${parameters.join(', ')})`);
}

function requestOf(method: string, path: string, { parameters = [], requestBody }): string {
  const query = parameters.filter((each) => each.in === 'query' && !isPaging(each.name)).map(({ name }) => `${name}=`);
  const { properties = {}, required = [] } = requestBody?.content['application/json']?.schema ?? {};
  const fields = Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
  const request = code(`${method.toUpperCase()} ${path}${query.length > 0 ? `?${query.join('&')}` : ''}`);
  return fields.length > 0 ? `${request} ${code(`{${fields.join(', ')}}`)}` : request;
}

export function routesPage(openApi, operations: readonly Operation[]): string {
  const rows = new Map(sections.map(([title]) => [title, [] as string[][]]));
  for (const [path, methods] of Object.entries<object>(openApi.paths)) {
    const [title] = sections.find(([, paths]) => paths.test(path)) ?? [];
    if (!title) throw new Error(`No section of the reference takes ${path}. Add it to one.`);
    for (const [method, route] of Object.entries(methods)) {
      const operation = operations.find(({ routes }) =>
        routes.some((each) => each.path === path && each.method === method),
      );
      const scope = route.security?.[0]?.token?.[0] ?? 'none';
      const cells = [requestOf(method, path, route), scope, operation ? signatureOf(operation) : ''];
      rows.get(title).push([...cells, sentence(route.summary)]);
    }
  }
  const withoutRoute = operations.filter(({ routes }) => routes.length === 0);
  return page(
    'Routes and methods',
    'This page lists every route of the [HTTP API](../http.md), with the [scope](security.md#scopes) that it needs and the\n' +
      'method of [the library](library.md#methods) that does the same. `GET /openapi.json` has the full schemas of requests and replies.',
    'Braces after a route hold the fields of its JSON body, where `?` marks an optional one. Most lists also take\n' +
      '[`limit` and `cursor`](../http.md#requests).',
    ...sections.map(([title, , explanation]) =>
      paragraphs(`## ${title}`, `See ${explanation}.`, table(['Route', 'Scope', 'Method', 'Purpose'], rows.get(title))),
    ),
    '## Methods with no route of their own',
    table(
      ['Method', 'Purpose'],
      withoutRoute.filter(signatureOf).map((operation) => [signatureOf(operation), sentence(operation.summary)]),
    ),
  );
}
