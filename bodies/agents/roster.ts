import { type DefinitionTable, deleteDefinition, listDefinitions, putDefinition } from '../../db/agents.ts';
import type { Database } from '../../db/database.ts';
import { RunchartError } from '../../machines/errors.ts';
import { byteSize, type JsonObject } from '../../machines/json.ts';
import { didYouMean } from '../../machines/template/wording.ts';
import { type Agent, rolePrefix } from './definitions.ts';

/** A workspace's agents are read all at once, to find one by its role, and so are its teams. */
const maxRosterMiB = 8;

const inOrderOfIds = (a: { id: string }, b: { id: string }): number => (a.id < b.id ? -1 : 1);
const quote = (id: unknown): string => JSON.stringify(String(id).slice(0, 200));

/** Gives the agents, or the teams, that a machine can use. */
export interface Definitions<Item> {
  /** These are a worker's own, so none can be added through the API. */
  readonly isOnWorker?: boolean;
  /** Lists them in the order of their ids. */
  list(workspace: string): Promise<Item[]>;
  require(workspace: string, id: string): Promise<Item>;
}

/** Holds a worker's agents, or its teams, which all come from its options. */
export function workerDefinitions<Item extends { id: string }>(
  items: readonly Item[],
  noun: 'agent' | 'team',
): Definitions<Item> {
  const all = items.toSorted(inOrderOfIds);
  return { isOnWorker: true, list: async () => all, require: async (_, id) => requireIn(all, noun, id, true) };
}

/** Holds a workspace's agents, or its teams. They come from the engine's options or were saved in the workspace. */
export class Roster<Item extends { id: string }> implements Definitions<Item> {
  configured: readonly Item[] = [];
  readonly #database: Database;
  readonly #table: DefinitionTable;
  readonly #noun: 'agent' | 'team';

  constructor(database: Database, table: DefinitionTable, noun: 'agent' | 'team') {
    this.#database = database;
    this.#table = table;
    this.#noun = noun;
  }

  async list(workspace: string): Promise<Item[]> {
    // They passed their schema when they were saved.
    const saved = (await listDefinitions(this.#database.orm, this.#table, workspace)) as unknown as Item[];
    const byId = new Map([...saved, ...structuredClone(this.configured)].map((item) => [item.id, item]));
    return [...byId.values()].sort(inOrderOfIds);
  }

  async require(workspace: string, id: string): Promise<Item> {
    return requireIn(await this.list(workspace), this.#noun, id, false);
  }

  async put(workspace: string, item: Item): Promise<void> {
    this.#refuseConfigured(item.id);
    const saved = await listDefinitions(this.#database.orm, this.#table, workspace);
    const bytes = byteSize([...saved.filter(({ id }) => id !== item.id), item as JsonObject]);
    if (bytes > maxRosterMiB * 2 ** 20 && bytes > byteSize(saved)) {
      throw new RunchartError(
        'limit',
        `Together, the workspace's ${this.#noun}s would be over the limit of ${maxRosterMiB} MiB`,
      );
    }
    await putDefinition(this.#database.orm, this.#table, { workspace, id: item.id, definition: item as JsonObject });
  }

  async delete(workspace: string, id: string): Promise<void> {
    this.#refuseConfigured(id);
    await this.require(workspace, id);
    await deleteDefinition(this.#database.orm, this.#table, workspace, id);
  }

  #refuseConfigured(id: string): void {
    if (!this.configured.some((item) => item.id === id)) return;
    const message = `The ${this.#noun} ${quote(id)} is defined in runchart.yaml or the engine's options. Change it there`;
    throw new RunchartError('conflict', message);
  }
}

/** Finds the agent that an id or `role:<name>` stands for. If several have the role, the first is chosen. */
export function findAgent(agents: readonly Agent[], reference: string): Agent | undefined {
  if (!reference.startsWith(rolePrefix)) return agents.find(({ id }) => id === reference);
  const role = reference.slice(rolePrefix.length);
  return agents.find(({ roles }) => roles.includes(role)) ?? agents.find(({ roles }) => roles.includes('*'));
}

export function pickAgent(agents: readonly Agent[], reference: string, isOnWorker = false): Agent {
  const agent = findAgent(agents, reference);
  if (!agent) throw noAgent(agents, reference, isOnWorker);
  return agent;
}

/** Returns an error that says how to add the agent that `findAgent` did not find. */
export function noAgent(agents: readonly Agent[], reference: string, isOnWorker = false): RunchartError {
  if (!reference.startsWith(rolePrefix)) return missing('agent', reference, agents, isOnWorker);
  const role = reference.slice(rolePrefix.length);
  const example = `{ id: helper, roles: [${quote(role)}], harness: { type: acp, command: [my-agent, --acp] } }`;
  const hint = didYouMean(
    role,
    agents.flatMap(({ roles }) => roles),
  );
  const file = isOnWorker ? "the worker's runchart.yaml" : 'runchart.yaml';
  return new RunchartError(
    'not-found',
    `No agent has the role ${quote(role)}.${hint} Add one under "agents" in ${file}, such as ${example}. The role "*" fills every role`,
  );
}

function requireIn<Item extends { id: string }>(all: Item[], noun: string, id: string, isOnWorker: boolean): Item {
  const found = all.find((item) => item.id === id);
  if (!found) throw missing(noun, id, all, isOnWorker);
  return found;
}

function missing(noun: string, id: string, all: readonly { id: string }[], isOnWorker: boolean): RunchartError {
  const others = all.slice(0, 20).map((item) => item.id);
  const known = others.length > 0 ? ` (there are: ${others.join(', ')})` : '';
  const where = isOnWorker ? "the worker's runchart.yaml" : `runchart.yaml, or with PUT /v1/${noun}s/{id}`;
  const remedy = `Add it under "${noun}s" in ${where}`;
  return new RunchartError('not-found', `There is no ${noun} ${quote(id)}${known}. ${remedy}`);
}
