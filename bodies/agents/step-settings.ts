import { RunchartError } from '../../machines/errors.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { StepSettings } from './assignment.ts';
import type { Agent } from './definitions.ts';

/** A harness that is not listed here can honour none of the settings. */
const honoured: Record<string, readonly string[] | undefined> = {
  acp: ['model', 'tools', 'mcpServers'],
  // It has no tools, so it keeps to any limit on them.
  model: ['model', 'tools'],
};

export function settingsOf({ config, render }: BodyContext): StepSettings {
  const model = config.model === undefined ? undefined : render(config.model).trim();
  if (model === '') throw new RunchartError('conflict', `The step's model, ${config.model}, is empty`);
  return {
    model,
    tools: config.tools,
    mcpServers: config.mcpServers?.length ? [...new Set(config.mcpServers)] : undefined,
  };
}

/** Throws if the agent's kind of harness would ignore one of the settings. */
export function requireHonoured(settings: StepSettings, { id, harness: { type } }: Agent): void {
  const [name] =
    Object.entries(settings).find(([each, value]) => value !== undefined && !honoured[type]?.includes(each)) ?? [];
  if (name === undefined) return;
  const message = `The agent "${id}" cannot honour the step's ${name}, because its harness has the type ${type}`;
  throw new RunchartError('conflict', `${message}. Remove ${name}, or use an acp agent`);
}
