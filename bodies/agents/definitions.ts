import { z } from 'zod';
import { sandboxSchema } from '../../machines/template/sandbox.ts';
import { recordOf, scalar } from '../config-fields.ts';
import { modelFields, modelProblem } from './model/settings.ts';

const name = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u, 'Expected 1 to 200 characters with no control character');
const withoutNul = z.string().refine((text) => !text.includes('\0'), 'A command cannot hold a NUL character');
const variableName = /^[^=\0]+$/;
const badVariable = 'The name of a variable cannot be empty or contain "="';
const cents = z.number().min(0).max(1e9);

export const rolePrefix = 'role:';

const program = {
  command: z
    .array(withoutNul)
    .refine(([first]) => Boolean(first), 'Expected the program, and then its arguments')
    .describe('The program and its arguments. No shell reads them.'),
  env: recordOf(scalar)
    .refine((all) => Object.keys(all).every((key) => variableName.test(key)), badVariable)
    .optional()
    .describe('Variables to set.'),
  secrets: z
    .array(z.string().regex(variableName, badVariable))
    .optional()
    .describe("Variables to pass on from the engine's environment, and to mask."),
  sandbox: sandboxSchema.optional().describe('Confines the program. No step can loosen this.'),
  idleTimeoutMs: z
    .int()
    .min(1)
    .max(2 ** 31 - 1)
    .optional()
    .describe('How long the program may stay silent. Default 30 minutes.'),
};

export const agentSchema = z.strictObject({
  id: name.refine((id) => !id.startsWith(rolePrefix), `An id cannot begin with "${rolePrefix}", which names a role`),
  description: z.string().optional().describe("What a team's leader is told of it."),
  roles: z.array(name).default([]).describe('With "*" it fills any role that no other agent has.'),
  harness: z.discriminatedUnion('type', [
    z.strictObject({
      type: z.literal('acp'),
      ...program,
      trustFolder: z
        .boolean()
        .optional()
        .describe('Lets a known agent obey the settings in its working folder, which can run commands.'),
    }),
    z.strictObject({ type: z.literal('command'), ...program }),
    z
      .strictObject({
        type: z.literal('model'),
        ...modelFields,
        secrets: program.secrets.describe("The first of these variables holds the API's key."),
        idleTimeoutMs: program.idleTimeoutMs,
      })
      .superRefine((harness, check) => {
        const message = modelProblem(harness);
        if (message) check.addIssue({ code: 'custom', message });
      }),
    z.strictObject({ type: z.literal('external') }),
  ]),
  price: z
    .union([cents, z.strictObject({ input: cents, output: cents })], {
      error: 'Expected cents per million tokens: a number, or {input, output}',
    })
    .optional()
    .describe('Cents per million tokens, for an agent that reports only tokens.'),
});

export const teamSchema = z.strictObject({
  id: name,
  leader: name.optional().describe('An agent or "role:<name>". Only dispatchMode: manager needs one.'),
  members: z.array(name).min(1).describe('Each is an agent or "role:<name>".'),
});

const mcpServerSchema = z.union(
  [
    z.strictObject({ command: program.command, env: program.env, secrets: program.secrets }),
    z.strictObject({
      url: z.url({ protocol: /^https?$/ }),
      tokenSecret: z
        .string()
        .regex(variableName, badVariable)
        .optional()
        .describe("The variable of the engine's environment that holds its bearer token."),
    }),
  ],
  { error: 'Expected {command, env, secrets} or {url, tokenSecret}' },
);

/** Agents join a server's name to those of its tools with underscores or dots, so a name cannot have any. */
export const mcpServersSchema = z.record(z.string(), mcpServerSchema).superRefine((all, check) => {
  for (const key of Object.keys(all).filter((each) => !/^(?!runchart$)[a-z][a-z\d-]{0,39}$/i.test(each))) {
    const message = 'A name has up to 40 letters, digits and hyphens, begins with a letter, and is not "runchart"';
    check.addIssue({ code: 'custom', message, path: [key] });
  }
});

export type McpServerDefinition = z.output<typeof mcpServerSchema>;
export type Agent = z.output<typeof agentSchema>;
export type AgentDefinition = z.input<typeof agentSchema>;
export type Team = z.output<typeof teamSchema>;

/** The harnesses whose programs Runchart starts itself. */
export type ProgramHarness = Exclude<Agent['harness'], { type: 'external' | 'model' }>;
export type ModelHarness = Extract<Agent['harness'], { type: 'model' }>;

/** Accepts a list of agents or teams in which every id is unique. */
export function listOf<Item extends z.ZodType<{ id: string }>>(item: Item): z.ZodArray<Item> {
  return z.array(item).superRefine((all, check) => {
    for (const [index, { id }] of all.entries()) {
      if (all.findIndex((other) => other.id === id) === index) continue;
      check.addIssue({ code: 'custom', message: `The id "${id}" is used twice`, path: [index, 'id'] });
    }
  });
}
