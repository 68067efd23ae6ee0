// This file lists the ways in which a run can start, and the keys that each way puts in the run's input.
import type { JsonObject } from '../json.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { show } from '../template/wording.ts';
import { broughtKeys, splitTrigger } from '../trigger.ts';
import type { Graph, StepNode } from './graph.ts';

/** This maps each known event to the keys that its data can have, or to undefined if it can have any. */
export type EventKeys = ReadonlyMap<string, readonly string[] | undefined>;

export interface Start {
  /** The run enters at this trigger step. */
  entry: StepNode;
  text: string;
  /** The input has these keys. This is undefined if it may have any. */
  keys: ReadonlySet<string> | undefined;
}

const ownStarts = new Map([
  ['manual', { text: 'the run is started by hand', keys: [] }],
  ['schedule', { text: 'the schedule starts the run', keys: broughtKeys.get('schedule') }],
  ['webhook', { text: 'a webhook starts the run', keys: broughtKeys.get('webhook') }],
]);

const repoKeys = ['repo_id', 'repo_local_path', 'repo_full_name', 'repo_owner', 'repo_name'];

export function startsOf(graph: Graph, { on, inputs }: PipelineDefinition, events: EventKeys): Start[] {
  const triggers = graph.nodes.filter(({ step }) => step.kind === 'trigger');
  const start = (entry: StepNode, type: string, fixed: JsonObject = {}): Start => {
    const { text = `the event ${show(type)} starts the run`, keys = events.get(type) } = ownStarts.get(type) ?? {};
    if (!keys) return { entry, text, keys };
    const given = new Set([...keys, ...Object.keys(fixed), ...(ownStarts.has(type) ? [] : ['workspace_id'])]);
    const filled = inputs.filter(
      ({ key, required, defaultValue }) => required || defaultValue !== undefined || given.has(key),
    );
    const declared = filled.flatMap(({ key, type: inputType }) => (inputType === 'repo' ? [key, ...repoKeys] : key));
    return { entry, text, keys: new Set([...given, ...declared]) };
  };
  const entryFor = (type: string): StepNode | undefined =>
    triggers.find(({ config }) => config.extras.eventType === type) ?? triggers[0];

  return triggers.flatMap((entry) => {
    const listed = on.map(splitTrigger).filter(({ type }) => entryFor(type) === entry);
    if (listed.length === 0) return start(entry, entry.config.extras.eventType ?? 'manual');
    return listed.map(({ type, config }) => start(entry, type, { ...config.input, ...config.with }));
  });
}
