import { z } from 'zod';
import { asText, byteSize, isObject, type Json, type JsonObject } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { recordOf } from '../config-fields.ts';
import { renderJson } from '../http/render.ts';
import { askingGitHub } from './asking.ts';
import type { GitHub } from './client.ts';

/** Octokit would take these as its own options. */
const reserved = ['baseUrl', 'url', 'method', 'request'];

const config = z.object({
  extras: z.object({
    route: z
      .string()
      .regex(/^((GET|HEAD|POST|PUT|PATCH|DELETE) )?\//, 'expected a method and a path, such as "GET /user"')
      .describe('As in GitHub\'s documentation: "GET /repos/{owner}/{repo}/pulls".'),
    params: recordOf(z.unknown())
      .refine((params) => !reserved.some((name) => Object.hasOwn(params, name)), {
        error: `cannot hold ${reserved.join(', ')}. A request body with such a field goes under "data"`,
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
  renders: ({ extras }) => [extras.route, ...textsIn(extras.params as Json)],
  ...askingGitHub<Config>(async (ctx, github) => {
    const { extras } = ctx.config;
    const params = paramsOf(ctx);
    const route = routeOf(ctx, params);
    const data = extras.paginate
      ? await allPages(ctx, github, route, params)
      : only(extras.fields, await github.request(route, params));
    return StepResult.ok({ mutatedState: outputOf(ctx.config, data) });
  }),
});

function routeOf(ctx: BodyContext<Config>, params: JsonObject): string {
  const route = ctx
    .render(ctx.config.extras.route, { encode: (value) => encodeURIComponent(Buffer.from(value).toString()) })
    // The one value that is meant as two components: `/repos/{{repo_full_name}}/pulls`.
    .replace(/^((?:\w+ )?\/repos\/[\w.-]+)%2F(?=[\w.-]+(?:[/?]|$))/, '$1/');
  // Octokit would leave a hole, and so ask for something else.
  for (const [, name = ''] of route.matchAll(/\{(\w+)\}/g)) {
    if ((params[name] ?? '') === '')
      throw new Error(`The route needs {${name}}, and extras.params has no value for it`);
  }
  return route;
}

async function allPages(ctx: BodyContext<Config>, github: GitHub, route: string, params: JsonObject): Promise<Json[]> {
  const items: Json[] = [];
  let bytes = 0;
  for await (const page of github.pages(route, params)) {
    const kept = page.map((item) => only(ctx.config.extras.fields, item));
    bytes += byteSize(kept);
    if (bytes > ctx.limits.outputBytes) throw new Error(overLimit('The list', 'outputBytes', ctx.limits));
    items.push(...kept);
  }
  return items;
}

/** One pull request is some 20 KB of JSON, which a prompt or the state has no use for. */
function only(paths: readonly string[] | null | undefined, value: Json): Json {
  if (!paths) return value;
  if (Array.isArray(value)) return value.map((item) => only(paths, item));
  if (!isObject(value)) return value;
  const kept = Object.entries(value).flatMap(([key, member]): [string, Json][] => {
    if (paths.includes(key)) return [[key, member]];
    const inner = paths.filter((path) => path.startsWith(`${key}.`)).map((path) => path.slice(key.length + 1));
    return inner.length > 0 ? [[key, only(inner, member)]] : [];
  });
  return Object.fromEntries(kept);
}

function paramsOf(ctx: BodyContext<Config>): JsonObject {
  const { headers, ...params } = (ctx.config.extras.params ?? {}) as JsonObject;
  const withSecrets = Object.entries(isObject(headers) ? headers : {}).map(([name, value]) => [
    name,
    ctx.render(asText(value), { secrets: true }),
  ]);
  return { ...(renderJson(ctx, params) as JsonObject), headers: Object.fromEntries(withSecrets) };
}

function textsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
