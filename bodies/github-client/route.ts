import type { JsonObject } from '../../machines/json.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { encodeComponent } from '../http/values.ts';

/** Fills in a route's placeholders, and returns it in a form that Octokit sends without losing any of it. */
export function renderRoute(ctx: BodyContext, template: string, params: JsonObject): string {
  const [, method = 'GET', path = ''] = /^(?:(\w+) )?(.*)$/s.exec(template.trimEnd()) ?? [];
  const rendered = ctx
    .render(path, { encode: encodeComponent })
    // In `/repos/{{repo_full_name}}/pulls`, the value is meant as two components.
    .replace(/^(\/repos\/[\w.-]+)%2F(?=[\w.-]+(?:[/?]|$))/, '$1/')
    // `/repos/:owner/:repo` is Octokit's older way to write `{owner}` and `{repo}`.
    .replace(/:([a-z]\w+)/g, (text, name) => (Object.hasOwn(params, name) ? `{${name}}` : text));
  // Octokit would leave the place empty, and so ask for a different resource.
  for (const [, name = ''] of rendered.matchAll(/\{\+?(\w+)\}/g)) {
    if ((params[name] ?? '') === '') {
      throw new Error(`The route needs {${name}}, and extras.params has no value for it`);
    }
  }
  return `${method} ${escapeForOctokit(rendered)}`;
}

/** Octokit drops a `:word`, a slash that ends the query, and everything after a space or a `#`. */
export function escapeForOctokit(path: string): string {
  return path.replace(/[:#\s]|\/$(?<=\?.*)/g, encodeURIComponent);
}
