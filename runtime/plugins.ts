import { issuesInWords, RunchartError } from '../machines/errors.ts';
import { type AgentTool, taskToolNames } from './contract/agent-tool.ts';
import type { Body, BodyFunction } from './contract/body.ts';
import type { AnyPlugin } from './contract/plain-types.ts';
import type {
  EventDeclaration,
  InputResolver,
  Need,
  OpenPlugin,
  Plugin,
  PluginHost,
  RunNotice,
  WebhookReader,
} from './contract/plugin.ts';
import { budgetCrossed } from './events/budget-crossed.ts';
import { gateAnswered, gateOpened } from './events/gates.ts';
import { runEnded } from './events/run-ended.ts';
import { OwnedNames } from './owned-names.ts';

/** What an engine's plugins have declared and, once the engine has opened them, their services. */
export class Plugins {
  /** Each plugin comes after those that it requires. */
  readonly all: readonly Plugin[];
  readonly bodies = new OwnedNames<Body>('body');
  readonly events = new OwnedNames<EventDeclaration>('event');
  readonly webhooks = new OwnedNames<WebhookReader>('webhook');
  readonly inputTypes = new OwnedNames<InputResolver>('input type');
  readonly needs = new OwnedNames<Need>('check of the body');
  readonly agentTools = new OwnedNames<AgentTool>("agents' tool");
  readonly #options = new Map<string, unknown>();
  readonly #opened = new Map<string, OpenPlugin<unknown>>();
  #host: PluginHost | undefined;

  /** Throws `invalid-input` if a plugin's options are wrong, or if two plugins declare the same name. */
  constructor(listed: readonly AnyPlugin[]) {
    this.all = withRequired(listed);
    this.events.add(undefined, {
      RunEnded: runEnded,
      GateOpened: gateOpened,
      GateAnswered: gateAnswered,
      BudgetThresholdCrossed: budgetCrossed,
    });
    for (const plugin of this.all) {
      const services = (): unknown => this.servicesOf(plugin);
      this.#options.set(plugin.name, readOptions(plugin));
      const bodies = Object.entries(plugin.bodies?.(services) ?? {});
      this.bodies.add(plugin.name, Object.fromEntries(bodies.map(([key, body]) => [key, stayingOnNode(body)])));
      this.events.add(plugin.name, plugin.events);
      this.webhooks.add(plugin.name, plugin.webhooks);
      this.inputTypes.add(plugin.name, plugin.inputTypes?.(services));
      this.needs.add(plugin.name, plugin.needs?.(services));
    }
  }

  get eventNames(): string[] {
    return [...this.events.keys()];
  }

  async open(host: PluginHost): Promise<void> {
    this.#host = host;
    // The paths of a tested template open the same plugins one after another.
    this.agentTools.clear();
    this.agentTools.reserve(taskToolNames);
    for (const plugin of this.all) {
      const opened = plugin.open?.(host, this.#options.get(plugin.name)) ?? { services: undefined };
      this.#opened.set(plugin.name, opened);
      this.agentTools.add(plugin.name, plugin.tools?.(opened.services));
    }
    for (const opened of this.#opened.values()) await opened.start?.();
  }

  servicesOf<Services, Options>({ name }: Plugin<Services, Options>): Services {
    const opened = this.#opened.get(name);
    if (opened) return opened.services as Services;
    const advice = 'Its services exist only in an engine, and a plugin that uses them must list it in `requires`';
    throw new Error(`The plugin "${name}" is not open. ${advice}`);
  }

  /** Tells every plugin of the run, and returns the work of those that have any to do. */
  runEndedOrRetried(run: RunNotice): Promise<void>[] {
    return [...this.#opened].flatMap(([, opened]) => {
      try {
        return opened.runEndedOrRetried?.(run) ?? [];
      } catch (error) {
        return Promise.reject(error);
      }
    });
  }

  async copyCheckout(from: string, to: string): Promise<void> {
    for (const opened of this.#opened.values()) await opened.copyCheckout?.(from, to);
  }

  /** A plugin that fails to close must not keep the others, or the database, from closing. */
  async close(): Promise<void> {
    for (const [plugin, opened] of [...this.#opened].reverse()) {
      try {
        await opened.close?.();
      } catch (error) {
        this.#host?.logger.warn({ err: error, plugin }, 'a plugin failed to close');
      }
    }
  }
}

/** A worker has no plugin's services, so a plugin's body stays on the node unless it says otherwise. */
function stayingOnNode(body: Body | BodyFunction): Body {
  return { staysOnNode: true, ...(typeof body === 'function' ? { run: body } : body) };
}

/** Adds the required plugins. One that is also listed is loaded as it is listed, so that it keeps its options. */
function withRequired(listed: readonly AnyPlugin[]): Plugin[] {
  const listedByName = new Map<string, AnyPlugin>();
  for (const plugin of listed) {
    if (listedByName.has(plugin.name))
      throw new RunchartError('invalid-input', `Two plugins are named "${plugin.name}"`);
    listedByName.set(plugin.name, plugin);
  }
  const ordered = new Map<string, Plugin>();
  const visit = (wanted: AnyPlugin): void => {
    if (ordered.has(wanted.name)) return;
    const plugin = (listedByName.get(wanted.name) ?? wanted) as Plugin;
    plugin.requires?.forEach(visit);
    ordered.set(plugin.name, plugin);
  };
  listed.forEach(visit);
  return [...ordered.values()];
}

function readOptions({ name, options, givenOptions }: Plugin): unknown {
  if (!options && givenOptions !== undefined) {
    throw new RunchartError('invalid-input', `The plugin "${name}" takes no options`);
  }
  const parsed = options?.safeParse(givenOptions ?? {});
  if (!parsed?.error) return parsed?.data;
  throw new RunchartError('invalid-input', `Wrong options for the plugin "${name}". ${issuesInWords(parsed.error)}`);
}
