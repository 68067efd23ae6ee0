// Finds the fields of one step that contradict each other, or that nothing would read.
import { isObject } from '../json.ts';
import { askBodyKey, decisionOf, routesOfAsk } from './ask.ts';
import { isBlock, type PipelineStep } from './model.ts';
import type { Report } from './report.ts';
import { listOf, show } from './wording.ts';
import { at, atKey, isGiven, membersOf, type Written } from './written.ts';

/** A step that has one of these fields gets the body without naming it. The first that it has decides. */
export const impliedBodies = {
  run: 'pipeline.run',
  ask: askBodyKey,
  checkout: 'pipeline.checkout',
  script: 'pipeline.bashScript',
  prompt: 'conversation.promptAgent',
} as const;

const actions = Object.keys(impliedBodies) as (keyof typeof impliedBodies)[];
const agentFields = ['agentId', 'teamId', 'dispatchMode'];
const agentSettings = ['model', 'tools', 'mcpServers', 'continues'];
const artifactFields = ['artifacts', 'restore'];
const blockFields = ['steps', 'each', 'repeat', 'onFailure', 'finally'];

/** Each of these fields does something only beside the other. */
const companions = {
  ref: 'checkout',
  branch: 'checkout',
  optional: 'if',
  as: 'each',
  concurrency: 'each',
  onItemFailure: 'each',
};

interface Fields {
  has(field: string): boolean;
  /** Reports each of these fields that the step has. The reason follows the field's name in the message. */
  refuse(fields: readonly string[], reason: string): void;
}

export function checkStepFields(step: PipelineStep, written: Written, config: Written, report: Report): void {
  const placeOf = (field: string): Written =>
    [at(config, field), at(written, field)].find(isGiven) ?? at(config, field);
  const has = (field: string): boolean => isGiven(placeOf(field));
  const refuse: Fields['refuse'] = (names, reason) => {
    for (const name of names.filter(has)) report.error('schema', `${name} ${reason}`, atKey(placeOf(name)));
  };
  const fields = { has, refuse };
  for (const [field, companion] of Object.entries(companions)) {
    if (!has(companion)) refuse([field], `does nothing without ${companion}. Add ${companion}, or remove ${field}.`);
  }
  const asksAgent = has('agentId') || has('teamId') || step.bodyKey === impliedBodies.prompt;
  if (!asksAgent) refuse(agentSettings, 'does nothing on a step with no agent. Move it to a step that has agentId.');
  if (step.kind === 'trigger' || step.kind === 'terminal') {
    const unread = ['run', 'ask', 'checkout', 'env', 'cwd', 'secrets', 'mode', 'sandbox', 'interruptible', 'optional'];
    const reason = `does nothing on a ${step.kind}. Move it to a step of its own.`;
    refuse(
      [...unread, 'runsOn', ...artifactFields, ...blockFields, ...(step.kind === 'trigger' ? ['if'] : [])],
      reason,
    );
    return;
  }
  if (has('each')) refuse(['repeat'], 'cannot stand beside each. Put one of them on a step inside the other.');
  if (!['steps', 'each', 'repeat'].some(has)) {
    refuse(
      ['onFailure', 'finally'],
      'belongs to the template or to a block. Put this step under the steps of a block.',
    );
  }
  if (isGiven(at(config, 'extras', 'cwd'))) refuse(['cwd'], 'stands both on the step and in its extras. Keep one.');
  const isGate = step.bodyKey === askBodyKey;
  if (step.config.optional && (isGate || step.kind === 'router')) {
    const what = isGate ? 'an ask: the steps after it would run unapproved' : 'a router: skipped, it chooses no route';
    refuse(['optional'], `cannot be on ${what}. Remove optional.`);
  }
  if (has('steps')) checkBlockOfSteps(step, config, fields, report);
  else checkAction(step, fields);
  if (has('script') && has('prompt') && step.bodyKey === impliedBodies.script && !has('bodyKey')) {
    report.warn('schema', 'prompt does nothing beside script. Give each a step of its own.', atKey(placeOf('prompt')));
  }
  if (isGate) checkAsk(step, config, fields, report);
}

function checkBlockOfSteps({ kind }: PipelineStep, config: Written, { has, refuse }: Fields, report: Report): void {
  const reason = 'does nothing on a step that has steps. Move it to one of them.';
  refuse(['bodyKey', ...actions, ...agentFields, ...artifactFields, 'inputKeys', 'repoIds'], reason);
  if (!has('each')) {
    const outputFields = ['outputKey', 'outputSchema', 'reducer'];
    refuse(outputFields, 'does nothing here, since only an each block has an output. Move it to one of the steps.');
  }
  if (kind !== 'listen' && kind !== 'join') refuse(['kind'], `cannot be ${kind} on a step that has steps. Remove it.`);
  for (const [key, extra] of membersOf(at(config, 'extras'))) {
    if (isGiven(extra) && key !== 'runWhen' && key !== 'allow')
      report.error('schema', `extras.${key} ${reason}`, atKey(extra));
  }
}

/** `script` and `prompt` may stand together, and beside any `bodyKey`, since a body is free to read both. */
function checkAction({ bodyKey }: PipelineStep, { has, refuse }: Fields): void {
  const [action, ...others] = actions.filter(has);
  if (action === undefined || action === 'script' || action === 'prompt') return;
  refuse(others, `cannot stand beside ${action}, since a step does one thing. Give each a step of its own.`);
  if (bodyKey !== impliedBodies[action]) {
    refuse([action], `is not read by the body ${show(bodyKey)}. Remove bodyKey, or remove ${action}.`);
  }
  if (action === 'ask' && has('agentId')) {
    refuse(['dispatchMode'], 'does nothing beside ask. Remove it.');
    return;
  }
  const unread = [...agentFields, 'mode', ...(action === 'ask' ? ['env', 'secrets'] : [])];
  if (action === 'checkout') unread.push('sandbox', 'restore');
  refuse(unread, `does nothing beside ${action}. Remove it.`);
}

function checkAsk(step: PipelineStep, config: Written, { refuse }: Fields, report: Report): void {
  const { outputSchema } = step.config;
  const routes = routesOfAsk(step.config);
  const place = at(config, 'outputSchema');
  if (routes.length > 0 && step.kind !== 'router') {
    const remedy = step.kind === 'join' ? 'Put a join before it.' : 'Remove it.';
    refuse(
      ['kind'],
      `cannot be ${step.kind}, since an ask is a router, which chooses ${listOf(routes.map(show), 'or')}. ${remedy}`,
    );
  } else if (routes.length === 0 && step.kind === 'router' && !isBlock(step)) {
    refuse(['kind'], 'cannot be router, since an ask whose outputSchema has no decision has no routes. Remove it.');
  }
  if (routes.includes('')) report.error('bad-route', 'a decision is a route, so it cannot be empty or null.', place);
  if (!isObject(outputSchema) || decisionOf(outputSchema) !== undefined) return;
  // Such a gate would be taken for a form, which a rejection completes.
  const isComposed = ['$ref', 'allOf', 'anyOf', 'oneOf', 'if'].some((keyword) => keyword in outputSchema);
  if (isComposed && JSON.stringify(outputSchema).includes('"decision"')) {
    report.error(
      'schema',
      'the routes of an ask come from outputSchema.properties.decision. Describe it there.',
      place,
    );
  }
}
