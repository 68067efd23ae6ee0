import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { v5 as idOfName, validate as isUuid, v7 as timeOrderedId } from 'uuid';
import { ensureConversation, ensureMessage, type MessageRow } from '../../db/messages.ts';
import {
  deleteSpace,
  ensureSpace,
  findSpace,
  findUser,
  type NewSpace,
  recordUse,
  type SpaceKey,
  type SpaceRow,
} from '../../db/spaces.ts';
import type { SpaceMode } from '../../db/values/spaces.ts';
import { listWorktrees } from '../../db/worktrees.ts';
import { RunchartError, shorten } from '../../machines/errors.ts';
import { asText, type JsonObject } from '../../machines/json.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { Change, PluginHost } from '../../runtime/contract/plugin.ts';
import type { PullRequest } from '../github-client/pull-request.ts';
import type { Folders } from './folders.ts';

/** A space's threads are listed on one page, so each title is kept short. */
const maxTitleLength = 1000;

/** Describes where an agent step works. It is plain JSON, so that it can be stored with a task. */
export interface AgentLocation {
  spaceId: string;
  /** The step's prompts and replies are posted in this thread. */
  conversationId: string;
  folder: string;
  /** An agent may edit files only in the mode `chat`. */
  mode: SpaceMode;
}

/** A step's space and thread follow from these parts of its context. */
export type JoiningStep = Pick<BodyContext, 'workspaceId' | 'runId' | 'template' | 'config' | 'read'> & {
  render(text: string): string;
};

export interface NewMessage {
  spaceId: string;
  conversationId?: string | null;
  sender: string;
  /** This is true if an agent or a step wrote the message, and false if a person did. */
  isAgent: boolean;
  content: string;
  /** Posting again with the same key returns the first message, and stores nothing. */
  key?: string;
  runId?: string;
}

export const defaultThread = 'General';
const maxPreviewLength = 200;

export const pullRequestKey = ({ fullName, number }: PullRequest): string => `pr ${fullName.toLowerCase()}#${number}`;

/** Stores spaces with their threads and messages. */
export class Spaces {
  readonly #host: PluginHost;
  readonly #folders: Folders;

  constructor(host: PluginHost, folders: Folders) {
    this.#host = host;
    this.#folders = folders;
  }

  async require(workspace: string, spaceId: string): Promise<SpaceRow> {
    const space = isUuid(spaceId) && (await findSpace(this.#host.database.orm, { workspace, spaceId }));
    if (space) return space;
    throw new RunchartError('not-found', `There is no space ${JSON.stringify(String(spaceId).slice(0, 200))}`);
  }

  /** Returns the space that has this key, and makes it if there is none. */
  open(space: Omit<NewSpace, 'id'>): Promise<SpaceRow> {
    return ensureSpace(this.#host.database.orm, { ...space, id: timeOrderedId() });
  }

  /** Finds where an agent step works on this node. */
  async join(ctx: BodyContext): Promise<AgentLocation> {
    const { usesSpaceFolder, spaceId, conversationId, mode } = await this.joinThread(ctx);
    const folder = usesSpaceFolder ? await this.#workFolder(ctx, spaceId) : ctx.workDir();
    return { spaceId, conversationId, folder, mode };
  }

  /**
   * Finds an agent step's thread: in `extras.spaceId`, else `pipeline_space_id`, else the run's hidden conversation.
   * Cleanup leaves that space alone until the run has ended.
   */
  async joinThread(ctx: JoiningStep): Promise<Omit<AgentLocation, 'folder'> & { usesSpaceFolder: boolean }> {
    const { workspaceId: workspace, runId, template } = ctx;
    const { spaceId: named, conversationTitle: title } = ctx.config.extras as JsonObject;
    const wanted = named === undefined || named === null ? ctx.read('pipeline_space_id') : ctx.render(asText(named));
    const hidden = { workspace, key: `run ${runId}`, name: template.id, hiddenRunId: runId };
    const space =
      wanted === undefined || wanted === null
        ? await this.open({ ...hidden, mode: template.mode ?? 'review' })
        : await this.require(workspace, asText(wanted));
    const mode = modeIn(space, ctx.config.mode);
    const key = { workspace, spaceId: space.id };
    await recordUse(this.#host.database.orm, key, runId);

    const opened = asText(ctx.read('pipeline_conversation_id'));
    const usesOpenedThread = !title && isUuid(opened) && ctx.read('pipeline_space_id') === space.id;
    return {
      spaceId: space.id,
      conversationId: usesOpenedThread ? opened : await this.thread(key, ctx.render(asText(title)) || defaultThread),
      mode,
      usesSpaceFolder: !space.hiddenRunId && !ctx.config.cwd,
    };
  }

  /** Returns the id of the space's thread with this title, and makes the thread if there is none. */
  async thread(space: SpaceKey, title: string): Promise<string> {
    const id = idOfName(JSON.stringify(title), space.spaceId);
    await ensureConversation(this.#host.database.orm, { ...space, id, title: shorten(title, maxTitleLength) });
    return id;
  }

  async post(workspace: string, message: NewMessage): Promise<MessageRow> {
    const space = await this.require(workspace, message.spaceId);
    return this.#host.transaction(workspace, (change) => postWithin(change, space, message));
  }

  /** Posts a message with the template as its sender. A retry of the step does not post it again. */
  postAsStep(ctx: BodyContext, spaceId: string, content: string): Promise<MessageRow> {
    const { workspaceId, template, idempotencyKey: key, runId } = ctx;
    return this.post(workspaceId, { spaceId, sender: template.id, isAgent: true, content, key, runId });
  }

  /** Deletes a space's records. Its folder is left to `repos.cleanup`, which `SpaceDeleted` can start. */
  async delete(workspace: string, spaceId: string): Promise<void> {
    const key = { workspace, spaceId: (await this.require(workspace, spaceId)).id };
    await this.#host.transaction(workspace, async ({ orm, publish }) => {
      const user = await findUser(orm, key);
      if (user) throw new RunchartError('conflict', `The run ${user} uses this space. Let it end, or cancel it`);
      if (await deleteSpace(orm, key)) await publish({ type: 'SpaceDeleted', data: { space_id: key.spaceId } });
    });
  }

  /** Returns the space's only checkout, or else its folder. Taking the lock waits for a running cleanup to end. */
  #workFolder({ workspaceId: workspace, signal, read }: BodyContext, spaceId: string): Promise<string> {
    const folder = this.#folders.ofSpace(spaceId);
    return this.#folders.lock(folder, signal, async () => {
      const worktrees = await listWorktrees(this.#host.database.orm, workspace, [spaceId]);
      const paths = worktrees.map((worktree) => this.#folders.ofWorktree(worktree));
      // A cleanup may have come between a run's failure and its retry. An agent must not be given an empty folder.
      const expected = Object.values(read('space_repo_paths') ?? {}).map(asText);
      const lost = [...paths, ...expected].find((path) => path.startsWith(folder) && !existsSync(path));
      if (lost)
        throw new Error(`The space's checkout ${lost} is gone. Start a new run, or fork from the step that opens it`);
      await mkdir(folder, { recursive: true });
      return paths.length === 1 ? (paths[0] as string) : folder;
    });
  }
}

/** A step's own mode replaces the template's, but never lets an agent edit in a space that forbids it. */
function modeIn(space: SpaceRow, stepMode: SpaceMode | undefined): SpaceMode {
  if (stepMode !== 'chat' || space.mode === 'chat' || space.hiddenRunId) return stepMode ?? space.mode;
  const remedy = 'Open the space with extras.mode: chat, or take the mode off the step';
  throw new RunchartError('conflict', `The step has mode: chat, and its space allows only ${space.mode}. ${remedy}`);
}

/** Stores a message and, unless the space is a run's hidden conversation, publishes `MessageReceived`. */
export async function postWithin(
  { orm, publish }: Change,
  { workspace, id: spaceId, hiddenRunId }: SpaceRow,
  message: Omit<NewMessage, 'spaceId'>,
): Promise<MessageRow> {
  const { conversationId, sender, isAgent, content, runId } = message;
  const id = timeOrderedId();
  const row = { workspace, spaceId, id, conversationId, key: message.key ?? id, sender, isAgent, content, runId };
  const stored = await ensureMessage(orm, row);
  if (stored.id !== id || hiddenRunId) return stored;
  const data = {
    space_id: spaceId,
    message_id: id,
    sender_name: sender,
    content_preview: [...content.slice(0, 2 * maxPreviewLength)].slice(0, maxPreviewLength).join(''),
    is_agent_message: isAgent,
  };
  await publish({ type: 'MessageReceived', data }, { runId });
  return stored;
}
