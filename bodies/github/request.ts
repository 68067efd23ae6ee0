import { z } from 'zod';
import { byteSize, isObject, type Json, type JsonObject } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { recordOf } from '../config-fields.ts';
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
  }),
});
type Config = z.infer<typeof config>;

export const githubRequest = defineBody<Config>({
  description: "Calls GitHub's REST API. The reply's data is the step's output.",
  config,
  renders: ({ extras }) => [extras.route, ...textsIn(extras.params as Json)],
  ...askingGitHub<Config>(async (ctx, github) => {
    const { extras } = ctx.config;
    const params = rendered(ctx, (extras.params ?? {}) as JsonObject) as JsonObject;
    const route = routeOf(ctx, params);
    const data = extras.paginate ? await allPages(ctx, github, route, params) : await github.request(route, params);
    return StepResult.ok({ mutatedState: outputOf(ctx.config, data) });
  }),
});

function routeOf(ctx: BodyContext<Config>, params: JsonObject): string {
  const route = ctx
    .render(ctx.config.extras.route, { encode: encodeURIComponent })
    // The one value that is meant as two components: `/repos/{{repo_full_name}}/pulls`.
    .replace(/^((?:\w+ )?\/repos\/[\w.-]+)%2F(?=[\w.-]+(?:[/?]|$))/, '$1/');
  // Octokit would leave a hole, and so ask for something else.
  for (const [, name = ''] of route.matchAll(/\{(\w+)\}/g)) {
    if ((params[name] ?? '') === '') throw new Error(`The route needs {${name}}, and extras.params has no value for it`);
  }
  return route;
}

async function allPages(ctx: BodyContext, github: GitHub, route: string, params: JsonObject): Promise<Json[]> {
  const items: Json[] = [];
  let bytes = 0;
  for await (const page of github.pages(route, params)) {
    bytes += byteSize(page);
    if (bytes > ctx.limits.outputBytes) throw new Error(overLimit('The list', 'outputBytes', ctx.limits));
    items.push(...page);
  }
  return items;
}

function rendered(ctx: BodyContext, value: Json, secrets = false): Json {
  if (typeof value === 'string') return ctx.render(value, { secrets });
  if (Array.isArray(value)) return value.map((item) => rendered(ctx, item));
  if (!isObject(value)) return value;
  const inHeaders = (key: string): boolean => secrets || (key === 'headers' && value === ctx.config.extras.params);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rendered(ctx, item, inHeaders(key))]));
}

function textsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
