// Reads whole lists. GitHub ends some of them early without an error, and a part must never pass for the whole.
import { z } from 'zod';
import type { GitHub, Json, JsonObject } from '../plugin-api.ts';

const maxPullCommits = 250;
const maxFiles = 3000;
/** This limit applies to searches, and to workflow runs that are filtered. */
const maxSearchResults = 1000;

const commit = z.object({ sha: z.string() });
const pullSchema = z.object({ commits: z.number(), base: commit, head: commit });

/** Yields every item of a list, a page at a time. Throws if GitHub will not give them all. */
export async function* wholeList(github: GitHub, route: string, params: JsonObject): AsyncIterable<readonly Json[]> {
  const url = github.urlOf(route, params);
  const startsAtFirstPage = Number(url.searchParams.get('page') ?? 1) <= 1;
  const [, repo, number] = /(\/repos\/[^/]+\/[^/]+)\/pulls\/(\d+)\/commits$/.exec(url.pathname) ?? [];
  if (repo && startsAtFirstPage) return yield* pullCommits(github, repo, Number(number), route, params);

  let count = 0;
  let total: number | undefined;
  for await (const page of github.pages(route, params)) {
    count += page.items.length;
    total = page.total;
    yield page.items;
  }
  // Below the limit, a total may differ from the count because the list changed while it was read.
  if (startsAtFirstPage && count >= maxSearchResults && total !== undefined && total > count) {
    throw new Error(`GitHub lists only ${count} of the ${total} results. Narrow the query, for example by date`);
  }
  if (count >= maxFiles && /\/(pulls\/\d+\/files|commits\/[^/]+)$/.test(url.pathname)) {
    throw new Error(
      `GitHub lists at most ${maxFiles} changed files, so some may be missing. Use git diff in a checkout`,
    );
  }
}

/** A pull request's own list of commits has a limit. A comparison of its base and head gives the same list with none. */
async function* pullCommits(
  github: GitHub,
  repo: string,
  number: number,
  route: string,
  params: JsonObject,
): AsyncIterable<readonly Json[]> {
  const listed: Json[] = [];
  for await (const { items } of github.pages(route, params)) listed.push(...items);
  if (listed.length < maxPullCommits) return yield listed;

  const common = { headers: params.headers };
  const { commits, base, head } = pullSchema.parse(await github.request(`GET ${repo}/pulls/${number}`, common));
  let count = 0;
  for await (const { items } of github.pages(`GET ${repo}/compare/${base.sha}...${head.sha}`, common)) {
    count += items.length;
    yield items;
  }
  if (count < commits) throw new Error(`GitHub lists only ${count} of the pull request's ${commits} commits`);
}
