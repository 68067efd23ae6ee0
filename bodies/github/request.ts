import { z } from 'zod';
import type { BodyContext, GitHub } from '../plugin-api.ts';
import {
  asText,
  byteSize,
  defineBody,
  isObject,
  type Json,
  type JsonObject,
  outputOf,
  overLimit,
  recordOf,
  renderJson,
  renderRoute,
  StepResult,
  stringsIn,
  withGitHub,
} from '../plugin-api.ts';
import { wholeList } from './lists.ts';

/** Octokit would take parameters with these names as its own options. */
const reservedParams = ['baseUrl', 'url', 'method', 'request'];

const config = z.object({
  extras: z.object({
    route: z
      .string()
      .regex(/^((GET|HEAD|POST|PUT|PATCH|DELETE) )?\//, 'expected a method and a path, such as "GET /user"')
      .describe('As in GitHub\'s documentation: "GET /repos/{owner}/{repo}/pulls".'),
    params: recordOf(z.unknown())
      .refine((params) => !reservedParams.some((name) => Object.hasOwn(params, name)), {
        error: `cannot hold ${reservedParams.join(', ')}. A request body with such a field goes under "data"`,
      })
      .nullish()
      .describe("They fill the route's {names}. The rest are the query of a GET, or else the JSON body."),
    paginate: z.boolean().nullish().describe('Gives the items of all pages, as one list.'),
    fields: z
      .array(z.string().min(1))
      .nullish()
      .describe('Keeps only these fields of the reply, or of each item of a list. Dotted paths work: "user.login".'),
  }),
});
type Config = z.infer<typeof config>;

export const githubRequest = defineBody<Config>({
  description: "Calls GitHub's REST API. The reply's data is the step's output.",
  config,
  renders: ({ extras }) => [extras.route, ...stringsIn(extras.params)],
  ...withGitHub<Config>(async (ctx, github) => {
    const { extras } = ctx.config;
    const params = renderParams(ctx);
    const route = renderRoute(ctx, extras.route, params);
    const data = extras.paginate
      ? await collectList(ctx, github, route, params)
      : pickFields(extras.fields, checkGraphqlReply(route, await github.request(route, params)));
    return StepResult.ok({ mutatedState: outputOf(ctx.config, data) });
  }),
});

/** GraphQL answers a query that failed with the status 200, and a list of errors. */
function checkGraphqlReply(route: string, data: Json): Json {
  if (route !== 'POST /graphql' || !isObject(data) || !Array.isArray(data.errors)) return data;
  throw new Error(`GitHub answered ${route} with errors: ${asText(data.errors).slice(0, 2000)}`);
}

async function collectList(
  ctx: BodyContext<Config>,
  github: GitHub,
  route: string,
  params: JsonObject,
): Promise<Json[]> {
  const items: Json[] = [];
  let bytes = 0;
  for await (const page of wholeList(github, route, params)) {
    const kept = page.map((item) => pickFields(ctx.config.extras.fields, item));
    bytes += byteSize(kept);
    if (bytes > ctx.limits.outputBytes) throw new Error(overLimit('The list', 'outputBytes', ctx.limits));
    items.push(...kept);
  }
  return items;
}

/** Keeps the fields at these paths. One pull request is some 20 KB of JSON, and a run seldom needs all of it. */
function pickFields(paths: readonly string[] | null | undefined, value: Json): Json {
  if (!paths) return value;
  if (Array.isArray(value)) return value.map((item) => pickFields(paths, item));
  if (!isObject(value)) return value;
  const kept = Object.entries(value).flatMap(([key, member]): [string, Json][] => {
    if (paths.includes(key)) return [[key, member]];
    const inner = paths.filter((path) => path.startsWith(`${key}.`)).map((path) => path.slice(key.length + 1));
    return inner.length > 0 ? [[key, pickFields(inner, member)]] : [];
  });
  return Object.fromEntries(kept);
}

function renderParams(ctx: BodyContext<Config>): JsonObject {
  const { headers, ...params } = (ctx.config.extras.params ?? {}) as JsonObject;
  const withSecrets = Object.entries(isObject(headers) ? headers : {}).map(([name, value]) => [
    name,
    ctx.render(asText(value), { secrets: true }),
  ]);
  // A null means something in a JSON body. In a query it would be sent as the word "null".
  const isQuery = /^(GET |HEAD |\/)/.test(ctx.config.extras.route);
  const rendered = Object.entries(renderJson(ctx, params) as JsonObject).filter(
    ([, value]) => !isQuery || value !== null,
  );
  return { ...Object.fromEntries(rendered), headers: Object.fromEntries(withSecrets) };
}
