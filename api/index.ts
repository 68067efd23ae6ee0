export { BuiltInBodyKeys } from '../bodies/keys.ts';
export type { Meeting } from '../bodies/meeting/methods.ts';
export type { Orchestration } from '../bodies/orchestration/methods.ts';
export type { Finding } from '../bodies/review/values.ts';
export type { Skill, SkillFile } from '../bodies/skills/methods.ts';
export type { Ticket } from '../bodies/tickets/methods.ts';
export type { Artifact } from '../machines/artifact.ts';
export type { CheckResult } from '../machines/check/check.ts';
export { type ErrorCode, RunchartError } from '../machines/errors.ts';
export type { Json, JsonObject } from '../machines/json.ts';
export type { Limits } from '../machines/limits.ts';
export type {
  BlockProgress,
  PipelineRun,
  PipelineRunStep,
  PipelineRunSummary,
  RemoteStep,
  RunStatus,
  StepInLoop,
  StepStatus,
  WaitingFor,
} from '../machines/run.ts';
export type { Choice, Issue } from '../machines/template/issue.ts';
export {
  type PipelineDefinition,
  type PipelineNodeConfig,
  type PipelineTrigger,
  StepKind,
  type StepRetryPolicy,
  type StepTrigger,
} from '../machines/template/model.ts';
export type { Delivery, StoredTrigger } from '../machines/trigger.ts';
export type { Clock } from '../runtime/clock.ts';
export { type Body, defineBody, type WaitOutcome } from '../runtime/contract/body.ts';
export type { BodyContext } from '../runtime/contract/body-context.ts';
export {
  defineOperation,
  type MethodsOf,
  type Operation,
  type OperationContext,
} from '../runtime/contract/operation.ts';
export { StepResult } from '../runtime/contract/step-result.ts';
export type { Agent, AgentDefinition, Task, Team, Usage } from './agents.ts';
export type { AuditEntry } from './audit.ts';
export { check } from './check.ts';
export { compile } from './compile.ts';
export { createEngine } from './create-engine.ts';
export { type DefinedTemplate, defineTemplate } from './define-template/define-template.ts';
export type { Engine, EngineOptions, RunTransition, Token, Workspace } from './engine.ts';
export { fromRun, type RunActorInput, type RunActorSnapshot } from './from-run.ts';
export { createApp } from './http/app.ts';
export type { Identity } from './http/sign-in/options.ts';
export type { Scope } from './scopes.ts';
export type { Conversation, Message, Repo, RepoDefinition, Space } from './spaces.ts';
