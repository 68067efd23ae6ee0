import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isAlive } from '../bodies/processes.ts';
import { freshFolder, until } from '../support/index.ts';
import { shortLived } from '../support/short-lived.ts';

const script = fileURLToPath(new URL('agent.mjs', import.meta.url));

/** The agent of agent.mjs, whose prompt is a list of actions. */
export function scripted(id: string, type: 'acp' | 'command', harness: object = {}, ...acpMode: string[]) {
  const command = [
    process.execPath,
    ...shortLived,
    script,
    ...(type === 'acp' && acpMode.length === 0 ? ['http'] : acpMode),
  ];
  return { id, harness: { type, command, ...harness } };
}

/** An agent that starts in a moment. */
export const shell = (id: string, line: string, fields: object = {}) => ({
  id,
  harness: { type: 'command' as const, command: ['sh', '-c', line] },
  ...fields,
});

export const external = (id: string, fields: object = {}) => ({
  id,
  harness: { type: 'external' as const },
  ...fields,
});

export const ask = (id: string, agentId: string, prompt: string | object[], fields: object = {}) => ({
  id,
  bodyKey: 'conversation.promptAgent',
  agentId,
  prompt: typeof prompt === 'string' ? prompt : JSON.stringify(prompt),
  outputKey: id,
  ...fields,
});

export const submit = (output: unknown) => ({ call: ['submit_output', { output }] });
export const report = (usage: object) => ({ call: ['report_usage', usage] });

export const verdict = {
  type: 'object',
  properties: { verdict: { enum: ['ship', 'hold'] }, score: { type: 'number' } },
  required: ['verdict', 'score'],
};

/** Actions by which an agent shows that it has started, and what became of its processes. */
export function tracker() {
  const folder = freshFolder();
  const [file, release] = [join(folder, 'starts'), join(folder, 'release')];
  const starts = () => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);
  return {
    mark: { mark: [file] },
    hold: { mark: [file, release] },
    starts,
    started: (count = 1) => until(() => starts().length >= count),
    release: () => writeFileSync(release, ''),
    gone: () => until(() => starts().length > 0 && !starts().join(' ').split(' ').map(Number).some(isAlive)),
  };
}
