import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { examples, findOperation, replyProblems, requestProblems } from './description.ts';

export const token = 'ghp_standInToken0123456789';

export interface Seen {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  params: Record<string, string>;
  body: Record<string, string>;
  at: number;
}

export interface Reply {
  status: number;
  body: unknown;
  headers?: Record<string, string>;
}

interface Pull {
  number: number;
  title: string;
  state?: string;
  head: { sha: string; ref?: string };
  base?: { sha: string; ref: string };
}

/** Decides a request's reply. `usual` does what GitHub would do, and gives its reply. */
type Override = (request: Seen, usual: () => Reply) => Reply | Promise<Reply>;

export const refusal = (status: number, message: string, headers?: Reply['headers']): Reply => ({
  ...{ status, headers },
  body: { message, documentation_url: 'https://docs.github.com/rest' },
});

/** In GitHub's own examples, labels and teams lack a field that its schema requires. */
const mended = (pull: object) => ({ ...pull, labels: [], requested_teams: [] });

/** Starts GitHub on a loopback port. `problems` gathers each request or reply that breaks GitHub's published description. */
export async function startGitHub() {
  const problems: string[] = [];
  const github = {
    url: '',
    requests: [] as Seen[],
    reviews: [] as ReturnType<typeof reviewOf>[],
    tags: [] as string[],
    pulls: [] as Pull[],
    commitMessages: [] as string[],
    merged: [] as string[],
    override: ((_, usual) => usual()) as Override,
    addReview: (body: string) => github.reviews.push(reviewOf(github.url, 80 + github.reviews.length, body)),
  };

  const operations: Record<string, (request: Seen) => Reply> = {
    'pulls/list-reviews': (request) => pageOf(request, github.reviews),
    'repos/list-tags': (request) =>
      pageOf(
        request,
        github.tags.map((name) => tagOf(github.url, name)),
      ),
    'pulls/list': (request) =>
      pageOf(
        request,
        github.pulls
          .filter(({ head }) => [undefined, `acme:${head.ref}`].includes(request.params.head))
          .map(({ number, title }) => ({
            ...mended(examples['pull-request-simple-items'][0]),
            number,
            title,
          })),
      ),
    'pulls/get'({ params }) {
      const pull = github.pulls.find(({ number }) => number === Number(params.pull_number));
      return pull ? { status: 200, body: pullOf(pull, github.commitMessages.length) } : refusal(404, 'Not Found');
    },
    'pulls/create'({ body }) {
      if (github.pulls.some(({ head }) => head.ref === body.head)) return refusal(422, 'Validation Failed');
      const pull = { number: 12, title: body.title, head: { ref: body.head, sha: '0'.repeat(40) } };
      github.pulls.push(pull);
      return { status: 201, body: pullOf(pull, 1) };
    },
    'pulls/list-commits': (request) => pageOf(request, github.commitMessages.slice(0, 250).map(commitOf)),
    'repos/compare-commits-with-basehead'(request) {
      const page = pageOf(request, github.commitMessages.map(commitOf));
      const total_commits = github.commitMessages.length;
      return { ...page, body: { ...examples['commit-comparison'], total_commits, commits: page.body } };
    },
    'pulls/merge'({ params, body }) {
      const sha = github.pulls.find(({ number }) => number === Number(params.pull_number))?.head.sha;
      if (!sha) return refusal(404, 'Not Found');
      if (body.sha && body.sha !== sha)
        return refusal(409, 'Head branch was modified. Review and try the merge again.');
      github.merged.push(sha);
      return { status: 200, body: { sha, merged: true, message: 'Pull Request successfully merged' } };
    },
    'issues/create-comment': ({ body }) => ({ status: 201, body: { ...examples['issue-comment'], body: body.body } }),
    'pulls/create-review'({ body }) {
      if ([...body.body].length > 65_536) return refusal(422, 'Body is too long (maximum is 65536 characters)');
      github.addReview(body.body);
      return { status: 200, body: github.reviews.at(-1) };
    },
  };

  const server = createServer(async (incoming, outgoing) => {
    const { method = '', headers } = incoming;
    const url = new URL(incoming.url ?? '', github.url);
    const sent = await text(incoming);
    const found = findOperation(method, url.pathname);
    const params = { ...found?.params, ...Object.fromEntries(url.searchParams) };
    const request = { method, url, headers, params, body: sent ? JSON.parse(sent) : undefined, at: Date.now() };
    github.requests.push(request);

    let reply = refusal(404, 'Not Found');
    if (found) {
      const { operation } = found;
      const usual = (): Reply => {
        if (headers.authorization !== `token ${token}`) return refusal(401, 'Requires authentication');
        return operations[operation.operationId]?.(request) ?? reply;
      };
      problems.push(...requestProblems(operation, params, request.body));
      reply = await github.override(request, usual);
      problems.push(...replyProblems(operation, reply.status, reply.body));
    } else {
      problems.push(`${method} ${url.pathname} is not in the description`);
    }
    outgoing.writeHead(reply.status, { 'Content-Type': 'application/json; charset=utf-8', ...reply.headers });
    outgoing.end(JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  github.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return { github, problems, close: () => server.close().closeAllConnections() };
}

export function pageOf({ url, params }: Seen, all: unknown[]): Reply {
  const size = Math.min(Number(params.per_page ?? 30), 100);
  const page = Number(params.page ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', String(page + 1));
  const headers = all.length > page * size ? { Link: `<${next}>; rel="next"` } : undefined;
  return { status: 200, body: all.slice((page - 1) * size, page * size), headers };
}

function pullOf({ head, base, ...pull }: Pull, commits: number) {
  const example = examples['pull-request'];
  return {
    ...mended(example),
    ...pull,
    commits,
    head: { ...example.head, ...head },
    base: { ...example.base, ...base },
  };
}

function commitOf(message: string) {
  const [example] = examples['commit-items'];
  return { ...example, commit: { ...example.commit, message } };
}

function reviewOf(href: string, id: number, body: string) {
  return {
    ...{ id, node_id: `review-${id}`, user: null, body, state: 'COMMENTED', commit_id: null },
    ...{ html_url: href, pull_request_url: href, _links: { html: { href }, pull_request: { href } } },
    ...{ author_association: 'MEMBER', submitted_at: '2026-01-02T03:04:05Z' },
  };
}

function tagOf(url: string, name: string) {
  return { name, node_id: name, commit: { sha: '0'.repeat(40), url }, zipball_url: url, tarball_url: url };
}
