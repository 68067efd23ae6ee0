import type { SpaceMode } from '../db/values/spaces.ts';
import type { Page, PageQuery } from '../runtime/contract/schemas.ts';

/** A repository is defined by either a `path` or a `url`. */
export interface RepoDefinition {
  id: string;
  /** A git repository on this host. */
  path?: string | null;
  /** A repository to clone into `home`. */
  url?: string | null;
  /** Its `owner/name` on GitHub. Default: as in the `url`, or in the address of its remote `origin`. */
  fullName?: string | null;
}

export interface Repo extends Required<RepoDefinition> {
  /** The `path`, or the clone's folder. */
  localPath: string;
}

export interface Space {
  id: string;
  name: string;
  mode: SpaceMode;
  /** A hidden space is a run's own conversation, and is deleted with the run. */
  hidden: boolean;
  ticketId: string | null;
  repoFullName: string | null;
  prNumber: number | null;
  worktrees: { repoId: string; path: string }[];
  createdAt: string;
}

/** A thread of a space. */
export interface Conversation {
  id: string;
  title: string;
  createdAt: string;
}

export interface Message {
  id: string;
  spaceId: string;
  conversationId: string | null;
  sender: string;
  /** This is true if an agent or a step wrote the message, and false if a person did. */
  isAgent: boolean;
  content: string;
  runId: string | null;
  createdAt: string;
}

/** A workspace's repositories and spaces. */
export interface SpaceMethods {
  /** Checks the path, or clones the address. A new id publishes `RepoAdded`. */
  putRepo(repo: RepoDefinition): Promise<Repo>;
  /** Finds a repository by its id, or by its `owner/name`. */
  getRepo(id: string): Promise<Repo>;
  listRepos(query?: PageQuery): Promise<Page<Repo>>;
  /** Unregisters a repository. Its worktrees stay until they are cleaned up. */
  deleteRepo(id: string): Promise<void>;

  /** Opens a space with no checkout, for steps to post in. */
  createSpace(space: { name: string; mode?: SpaceMode }): Promise<Space>;
  getSpace(id: string): Promise<Space>;
  /** Lists spaces, newest first. With `runId`, it lists those that the run uses, including its hidden one. */
  listSpaces(query?: PageQuery & { runId?: string }): Promise<Page<Space>>;
  /** Deletes a space with its messages and findings, and publishes `SpaceDeleted`. It refuses while a run uses it. */
  deleteSpace(id: string): Promise<void>;
  /** Lists a space's conversations, oldest first. The default `limit` is 1,000. */
  listConversations(spaceId: string, query?: PageQuery): Promise<Page<Conversation>>;
  /** Lists a space's messages, oldest first. */
  listMessages(spaceId: string, query?: PageQuery & { conversationId?: string }): Promise<Page<Message>>;
  /** Posts as a person, and publishes `MessageReceived`. */
  postMessage(spaceId: string, message: { sender: string; content: string; conversationId?: string }): Promise<Message>;
}
