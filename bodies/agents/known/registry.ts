import { basename } from 'node:path';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';
import type { KnownAgent } from './known-agent.ts';
import { opencode } from './opencode.ts';
import { qwen } from './qwen.ts';

const knownAgents: readonly KnownAgent[] = [claude, codex, gemini, opencode, qwen];

/**
 * Finds the known agent that a harness starts. The agent may be the command's program, or be started through another,
 * as in `[npx, -y, opencode-ai@1, acp]`.
 */
export function knownAgentOf(harness: { type: string; command?: readonly string[] }): KnownAgent | undefined {
  if (harness.type !== 'acp') return undefined;
  const words = harness.command ?? [];
  for (const [index, word] of words.entries()) {
    // In `[my-agent, --model, gemini]`, the last word names no program.
    const isOptionValue = /^--(?!yes$)./.test(words[index - 1] ?? '');
    const path = `/${word.replace(/(?<=[^/])@[^/]*$/, '')}/`;
    const agent = knownAgents.find(
      (each) => path.includes(`/${each.package}/`) || (!isOptionValue && basename(path) === each.program),
    );
    if (agent) return agent;
  }
  return undefined;
}
