// The entry `runchart/plugin`. It is all that a plugin may import from Runchart, and the catalogue's plugins keep to it.

// Declaring a plugin

export { type AgentTool, defineTool, type ToolCaller } from '../runtime/contract/agent-tool.ts';
export { type Body, type BodyFunction, defineBody, outputOf } from '../runtime/contract/body.ts';
export type { BodyContext } from '../runtime/contract/body-context.ts';
export type {
  AnyPlugin,
  Json,
  JsonObject,
  JsonSchema,
  Page,
  PageQuery,
  SpaceMode,
} from '../runtime/contract/plain-types.ts';
export {
  type Change,
  defineEvent,
  definePlugin,
  type EventDeclaration,
  type GivenEvent,
  type Plugin,
  type PluginHost,
  type WebhookReader,
} from '../runtime/contract/plugin.ts';
export { StepResult } from '../runtime/contract/step-result.ts';
export { packageFile } from './package-file.ts';

// Operations

export {
  type DefineOperation,
  defineOperation,
  type MethodsOf,
  type OperationContext,
} from '../runtime/contract/operation.ts';
export { anyValue, idPage, lookupId, pageOf, pageOfBatch, pageQuery, pageSchema } from '../runtime/contract/schemas.ts';
export { checkName } from '../runtime/names.ts';

// Tables and queries

export { type Batch, readBatch } from '../db/batch.ts';
export { type Database, isForeignKeyViolation, type Orm } from '../db/database.ts';
export { delegatingSteps, descentOf } from '../db/run-ancestry.ts';
export { instant, jsonText, runchart as runchartSchema } from '../db/schema/base.ts';
export { runs, spaces } from '../db/shared-tables.ts';
export { requireRecord } from './require-record.ts';

// Errors and their wording

export { messageOf, RunchartError } from '../machines/errors.ts';
export { type Limits, overLimit } from '../machines/limits.ts';
export { didYouMean, show } from '../machines/template/wording.ts';

// A run's values

export { asText, byteSize, isObject, stringsIn } from '../machines/json.ts';
export { valueAt } from '../machines/lookup.ts';
export { escapePlaceholders } from '../machines/placeholders.ts';
export { hasEnded } from '../machines/run.ts';
export { recordOf } from './config-fields.ts';
export { renderJson } from './http/values.ts';
export { readShaped, readValue, someText } from './step-values.ts';

// Child processes

export { environmentOf } from './shell/environment.ts';
export { OutputTail } from './shell/process/output-tail.ts';
export { runProcess } from './shell/process/run-process.ts';

// Spaces and repositories, which every engine has

export { findSpace, type SpaceKey } from '../db/spaces.ts';
export { spaceModes } from '../db/values/spaces.ts';
export { listWorktrees } from '../db/worktrees.ts';
export { Git } from './spaces/git/git.ts';
export { spacesPlugin } from './spaces/plugin.ts';
export { postWithin, type Spaces } from './spaces/spaces.ts';

// Agents, which every engine has

export { rolePrefix } from './agents/definitions.ts';
export { agentsPlugin } from './agents/plugin.ts';
export { findAgent, noAgent } from './agents/roster.ts';

// The client for GitHub's API, which every engine has, because spaces check out pull requests

export type { GitHub } from './github-client/client.ts';
export { GitHubError } from './github-client/error.ts';
export { commitSha, pullRequestKeys, readPullRequest } from './github-client/pull-request.ts';
export { renderRoute } from './github-client/route.ts';
export { withGitHub } from './github-client/with-github.ts';
