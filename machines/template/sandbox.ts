// The field `sandbox` is the same on a template, a block, a step and an agent's harness.
import { z } from 'zod';

/** This lists what a sandboxed program may reach, beside its working folder. */
export interface SandboxGrants {
  /** Each host is `name` or `name:port`. */
  network?: string[];
  read?: string[];
  write?: string[];
}

/** With `auto`, a program that cannot be confined runs unconfined, and the run gets a warning. */
export type SandboxSetting = boolean | 'auto' | SandboxGrants;

export interface Host {
  /** This is in lower case, and an IPv6 address has its brackets. */
  name: string;
  port?: number;
}

/** Reads `name` or `name:port`, and returns undefined for any other text. */
export function parseHost(text: string): Host | undefined {
  const [, written, digits] = /^([\p{L}\p{N}_.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/iu.exec(text) ?? [];
  if (!written || !URL.canParse(`http://${written}`)) return undefined;
  const name = new URL(`http://${written}`).hostname.replace(/\.$/, '');
  if (digits === undefined) return { name };
  const port = Number(digits);
  return port >= 1 && port <= 65_535 ? { name, port } : undefined;
}

const host = z.string().refine(parseHost, 'must be a host as name or name:port, with no scheme, path or "*"');
const path = z
  .string()
  .min(1)
  .refine((text) => !/\0|\{\{/.test(text), 'must be a plain path, with no placeholder');

export const sandboxSchema = z.union([
  z.boolean(),
  z.literal('auto'),
  z.strictObject({
    network: z.array(host).optional().describe('The hosts that can be reached, each as name or name:port.'),
    read: z.array(path).optional().describe('Further files and folders that can be read.'),
    write: z.array(path).optional().describe('Further files and folders that can be written.'),
  }),
]);
