import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { z } from 'zod';
import { templateSchema } from '../../machines/template/schema.ts';
import { configOf, errorsOf, issue, load, step, template } from './loading.ts';

const ship = `
id: ship
steps:
  - { id: test, script: npm test }
  - { id: decide, after: test, bodyKey: pipeline.condition, extras: { left: a, op: exists } }
  - { id: publish, after: [decide, test], route: true, config: { script: npm publish }, timeoutMs: 5 }
`;

describe('the short form', () => {
  test('expands to the full form', () => {
    const script = { kind: 'listen', bodyKey: 'pipeline.bashScript' };
    expect(load(ship)).toStrictEqual({
      warnings: [],
      definition: {
        id: 'ship',
        name: 'ship',
        mode: 'review',
        secrets: [],
        on: ['manual'],
        inputs: [],
        rules: [],
        steps: [
          { id: 'trigger', kind: 'trigger', bodyKey: 'pipeline.trigger', triggers: [], config: {} },
          { id: 'test', ...script, triggers: [], config: { script: 'npm test' } },
          {
            id: 'decide',
            kind: 'router',
            bodyKey: 'pipeline.condition',
            triggers: [{ sourceStepIds: ['test'] }],
            config: { extras: { left: 'a', op: 'exists' } },
          },
          {
            id: 'publish',
            ...script,
            triggers: [{ sourceStepIds: ['decide', 'test'], routeKey: 'true' }],
            config: { script: 'npm publish', timeoutMs: 5 },
          },
        ],
      },
    });
  });

  test('a prompt means an agent, and flow.forEach its kind', () => {
    const steps = [
      { id: 'a', prompt: 'hi', agentId: 'x' },
      { id: 'b', bodyKey: 'flow.forEach', prompt: 'hi', agentId: 'x', extras: { iterableKey: 'k' } },
    ];
    expect(load(template(steps)).definition.steps.slice(1)).toMatchObject([
      { kind: 'listen', bodyKey: 'conversation.promptAgent' },
      { kind: 'forEach' },
    ]);
  });

  test('the added trigger can be followed, and takes an id that is free', () => {
    expect(load(template([step('a', 'trigger')])).definition.steps).toHaveLength(2);
    const { steps } = load(template([step('trigger'), step('trigger_2')])).definition;
    expect(steps[0]).toMatchObject({ id: 'trigger_3', kind: 'trigger' });
  });

  test('a join waits for the sources of its edges unless it lists others', () => {
    const joins = [step('j', ['a', 'b'], { kind: 'join' }), step('k', 'a', { kind: 'join', waitForStepIds: ['b'] })];
    const { steps } = load(template([step('a'), step('b'), ...joins])).definition;
    expect(steps.map((each) => each.waitForStepIds)).toEqual([undefined, undefined, undefined, ['a', 'b'], ['b']]);
  });
});

describe('the definition', () => {
  test('has no nulls in optional fields and none of the body’s defaults', () => {
    const fields = {
      bodyKey: 'typed',
      label: null,
      retryPolicy: { backoff: null },
      extras: { ratio: null, version: 'v' },
    };
    const source = template([step('a', null, fields)], { cwd: null, on: null, inputs: [{ key: 'k', label: null }] });
    expect(configOf(source)).toStrictEqual({ retryPolicy: {}, extras: { version: 'v' } });
    expect(JSON.stringify(load(source).definition)).not.toContain('null');
  });

  test('does not depend on the order in which fields are written', () => {
    const reversed = (value) => {
      if (typeof value !== 'object') return value;
      if (Array.isArray(value)) return value.map(reversed);
      return Object.fromEntries(
        Object.entries(value)
          .map(([key, item]) => [key, reversed(item)])
          .reverse(),
      );
    };
    const extras = { allow: ['empty-join'], runWhen: { key: 'k', in: [1] } };
    const source = template(
      [
        step('r', [], { kind: 'router' }),
        step('a', 'r', { retryPolicy: { maxAttempts: 2, backoff: 'linear' }, extras }),
      ],
      {
        on: [{ schedule: '@daily', timezone: 'UTC' }],
        inputs: [{ key: 'k', type: 'number', required: true }],
        rules: [{ step: 'a', requires: { step: 'r', route: 'x' } }],
      },
    );
    expect(JSON.stringify(load(reversed(source)).definition)).toBe(JSON.stringify(load(source).definition));
  });

  test('keeps any id and any JSON, and loads again as an object, as JSON and as YAML', () => {
    const ids = fc.oneof(fc.constantFrom('__proto__', 'constructor', 'a.b', '007', 'no'), fc.string({ minLength: 1 }));
    const isExact = (value) => !/\d{16}/.test(JSON.stringify(value));
    const values = fc
      .jsonValue({ maxDepth: 3 })
      .map((value) => JSON.parse(JSON.stringify(value)))
      .filter(isExact);
    const property = fc.property(fc.uniqueArray(ids, { minLength: 1, maxLength: 4 }), values, (chain, value) => {
      const extras = Object.fromEntries([['__proto__', [value]]]);
      const { definition } = load(template(chain.map((id, index) => step(id, chain[index - 1], { extras }))));
      expect(JSON.stringify(definition.steps[1].config.extras)).toBe(JSON.stringify(extras));
      const served = { ...definition, version: 3 };
      for (const source of [served, JSON.stringify(served, null, '\t'), stringify(served)]) {
        expect(JSON.stringify(load(source).definition)).toBe(JSON.stringify(definition));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test('takes the id that it is saved under, and refuses another', () => {
    expect(load({ steps: [step('a')] }, { id: 'given' }).definition).toMatchObject({ id: 'given', name: 'given' });
    expect(errorsOf(template([step('a')]), { id: 'given' })).toEqual([issue('schema', 'id must be "given"')]);
  });
});

test('a Control Center export loads as it is', () => {
  const { definition, warnings } = load(`{
    "export_schema": 1, "template_id": "old", "workspace_id": "w", "name": "Old", "description": null,
    "is_enabled": false, "max_parallel_runs": 2, "version": 7,
    "steps": [
      { "id": "in", "kind": "trigger", "body_key": "pipeline.trigger", "triggers": [], "config": {}, "x": 0.0, "y": 120.50 },
      { "id": "r", "kind": "router", "body_key": "any", "triggers": [{ "source_step_ids": ["in"], "route_key": null }],
        "wait_for_step_ids": [], "config": { "extras": { "weight": 1.0 } } },
      { "id": "j", "kind": "join", "body_key": "any", "wait_for_step_ids": ["r"] },
      { "id": "r$terminal", "kind": "terminal", "body_key": "_terminal_r",
        "triggers": [{ "source_step_ids": ["r"], "route_key": "done" }] }
    ]
  }`);
  expect(warnings).toEqual([]);
  expect(definition).toMatchObject({ id: 'old', isEnabled: false, maxParallelRuns: 2 });
  expect(definition.steps).toMatchObject([
    { id: 'in', x: 0, y: 120.5 },
    { bodyKey: 'any', triggers: [{ sourceStepIds: ['in'] }], config: { extras: { weight: 1 } } },
    { waitForStepIds: ['r'] },
    { id: 'r$terminal', triggers: [{ sourceStepIds: ['r'], routeKey: 'done' }] },
  ]);
});

test('the format can be published as a JSON Schema', () => {
  expect(z.toJSONSchema(templateSchema).required).toEqual(['id', 'steps']);
});
