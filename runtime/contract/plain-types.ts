// The types that a plugin shares with the package's main entry. They must not lead to Drizzle's types, which do not
// compile without `skipLibCheck`.
export type { SpaceMode } from '../../db/values/spaces.ts';
export type { Json, JsonObject } from '../../machines/json.ts';
export type { JsonSchema } from '../../machines/template/model.ts';
export type { Page, PageQuery } from './schemas.ts';

/** What `definePlugin` returns, whatever its options and services are. */
export interface AnyPlugin {
  readonly name: string;
  readonly operations?: readonly { name: string; types?: { method: unknown } }[];
  with(options: never): AnyPlugin;
}
