import { expect } from 'vitest';
import { z } from 'zod';
import { ask } from '../../bodies/human/ask.ts';
import { gate } from '../../bodies/human/gate.ts';
import { standardBodies } from '../../bodies/index.ts';
import { RunchartError } from '../../machines/errors.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { loadTemplate } from '../../machines/template/load.ts';

const typed = z.object({ version: z.string().optional(), ratio: z.number().optional(), size: z.int().default(8) });

const bodies = new Map([
  ...Object.entries(standardBodies),
  ['human.gate', gate],
  ['pipeline.ask', ask],
  ['any', {}],
  ['typed', { config: z.object({ extras: typed }), outputKey: 'typed_result' }],
  ['plain', { config: z.object({ prompt: z.string() }) }],
]);

export function load(source, options = {}) {
  const { definition, warnings } = loadTemplate(source, { bodies, limits: defaultLimits, ...options });
  return { definition, warnings };
}

export const template = (steps, fields = {}) => ({ id: 't', steps, ...fields });

export const step = (id, after?, fields = {}) => ({ id, after, bodyKey: 'any', ...fields });

export const router = (id, after?, cases = ['left', 'right']) =>
  step(id, after, { bodyKey: 'pipeline.condition', extras: { switchKey: 'side', cases } });

/** A template's text around the YAML of one step. */
export const yamlStep = (fields) => `id: t\nsteps:\n  - id: a\n${fields.replace(/^/gm, '    ')}\n`;

export const configOf = (source) => load(source).definition.steps.at(-1).config;

export const warningsOf = (source, options?) => load(source, options).warnings;

export function refusalOf(source, options?) {
  try {
    load(source, options);
  } catch (error) {
    if (!(error instanceof RunchartError)) throw error;
    expect(error.code).toBe('invalid-template');
    return error;
  }
  return expect.unreachable('The template loaded');
}

export const errorsOf = (source, options?) =>
  refusalOf(source, options).issues.filter(({ severity }) => severity === 'error');

export const issue = (code, text, fields = {}) =>
  expect.objectContaining({ code, message: expect.stringContaining(text), ...fields });
