import type { z } from 'zod';
import { sectionsFor } from '../../../api/cli/project/project.ts';
import { editorSchemaOf } from '../../../machines/template/editor-schema.ts';
import * as template from '../../../machines/template/schema.ts';
import { code, page, paragraphs, prose, table } from './markdown.ts';

function typesOf(schema): string[] {
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => code(String(value)));
  if (schema.anyOf) return [...new Set<string>(schema.anyOf.flatMap(typesOf))];
  const types = [schema.type ?? 'any'].flat();
  if (types.length > 1 && schema.pattern) return ['duration'];
  return types.map((type) => ({ string: 'text', array: 'list' })[type] ?? type);
}

interface Layout {
  /** Where the manual explains a field, with the fields that it explains. */
  links?: Record<string, string[]>;
  /** These fields are listed somewhere else. */
  omit?: string[];
}

/** Lists the fields of an object, and below each the fields inside it that have a description of their own. */
function rowsOf({ properties = {}, required = [] }, layout: Layout, prefix = ''): string[][] {
  return Object.entries<{ description?: string }>(properties).flatMap(([key, schema]) => {
    const name = prefix + key;
    if (layout.omit?.includes(name) || (prefix && !schema.description)) return [];
    if (!schema.description) throw new Error(`The field ${name} has no description. Add one to its schema.`);
    const [link] = Object.entries(layout.links ?? {}).find(([, names]) => names.includes(name)) ?? [];
    const field = (link ? `[${code(name)}](${link})` : code(name)) + (required.includes(key) ? ' (required)' : '');
    const inner = key === 'extras' || key === 'config' ? [] : rowsOf(schema as object, layout, `${name}.`);
    return [[field, typesOf(schema).join(', '), prose(schema.description)], ...inner];
  });
}

const fieldTable = (schema: z.ZodType, layout: Layout = {}) =>
  table(['Field', 'Type', 'Meaning'], rowsOf(editorSchemaOf(schema), layout));

const links = {
  'templates.md#steps': ['kind', 'after', 'triggers'],
  'templates.md#inputs': ['inputs'],
  'language.md#commands-run': ['run'],
  'language.md#conditions-if-and-optional': ['if', 'optional'],
  'language.md#approvals-ask': ['ask'],
  'language.md#source-code-checkout': ['checkout'],
  'language.md#blocks': ['steps'],
  'language.md#each': ['each'],
  'language.md#repeat': ['repeat'],
  'language.md#handlers-onfailure-and-finally': ['onFailure', 'finally', 'undoes'],
  'check.md#rules': ['rules'],
  'bodies.md#pipelinebashscript': ['script'],
  'bodies.md#the-working-folder': ['cwd'],
  'bodies.md#environment': ['env', 'secrets'],
  'body-reference.md': ['bodyKey', 'extras'],
  'engine.md#state': ['reducer', 'outputSchema'],
  'engine.md#failure': ['retryPolicy', 'timeoutMs', 'continueOnFail'],
  'engine.md#one-run-per-key': ['interruptible', 'concurrency.onConflict'],
  'approvals.md': ['approvers', 'quorum', 'notStarter', 'show'],
  'agents.md#steps': ['prompt', 'agentId', 'teamId', 'dispatchMode'],
  'agents.md#settings-of-one-step': ['model', 'tools', 'mcpServers', 'continues'],
  'agents.md#where-an-agent-works': ['mode'],
  'agents.md#cost': ['maxCostCents'],
  'artifacts.md': ['artifacts', 'restore'],
  'catalogue/spaces.md#messagingcreatespace': ['repoIds'],
  'sandbox.md': ['sandbox'],
  'triggers.md': ['on'],
  'workers.md#where-a-step-executes': ['runsOn'],
  '../operation.md#retention': ['retentionDays'],
};

export function templateFieldsPage(): string {
  const { manual, event, schedule, webhook } = template.triggerSchemas;
  const configFields = Object.keys(template.configSchema.shape);
  const onEveryEntry = Object.keys(manual.shape).filter((key) => key !== 'manual');
  return page(
    'Template fields',
    'This page lists every field of a [template](templates.md). A field that is a link leads to its explanation.',
    'A duration is a number of milliseconds, or a text such as `500ms`, `90s`, `10m`, `2h` or `3d`. In any optional field, `null`\n' +
      'means that the field is absent.',
    '## The template',
    fieldTable(template.templateSchema, { links, omit: ['$schema', 'version', 'export_schema', 'workspace_id'] }),
    '## A step',
    fieldTable(template.stepSchema, { links, omit: configFields }),
    "## A step's config",
    'These fields stand on the step itself, or under its `config`. A body ignores those that it has no use for. A field that needs\n' +
      'another, as `ref` needs `checkout`, is refused without it.',
    fieldTable(template.configSchema, { links }),
    '## Extras of any step',
    "These stand under `extras`, beside [the body's own settings](body-reference.md).",
    fieldTable(template.triggerExtrasSchema, {
      links: { 'engine.md#other-reasons-for-a-skip': ['runWhen'], 'engine.md#guards': ['idempotent', 'awaitApproval'] },
    }),
    '## An input',
    fieldTable(template.inputSchema, { links: { 'templates.md#inputs': ['type'] } }),
    '## An entry of `on`',
    'Every [trigger](triggers.md) takes the fields below, and those of its type.',
    fieldTable(manual, { omit: ['manual'] }),
    ...Object.entries({ manual, event, schedule, webhook }).map(([type, schema]) =>
      paragraphs(`### \`${type}\``, fieldTable(schema, { omit: onEveryEntry })),
    ),
    '## A rule',
    fieldTable(template.ruleSchema),
  );
}

export function settingsPage(): string {
  return page(
    'Settings',
    "This page lists every key of a [project](project.md)'s `runchart.yaml`. A key that is a link leads to its explanation.",
    'Except for `templates` and `auth`, each is also an option of [`createEngine`](library.md#createengineoptions), where `bodies` and\n' +
      '`plugins` hold the values themselves and not the paths of modules.',
    fieldTable(sectionsFor('.'), {
      links: {
        'project.md#templates': ['templates'],
        'project.md#your-own-bodies': ['bodies'],
        'plugins.md#loading-a-plugin': ['plugins'],
        'plugins.md#choosing-from-the-catalogue': ['catalogue'],
        'sign-in.md#single-sign-on': ['auth'],
        'database-url.md': ['databaseUrl'],
        'catalogue/spaces.md#repositories': ['repos'],
        'catalogue/built-in-templates.md': ['enable'],
        'catalogue/meetings.md#diarization': ['diarization'],
        'engine.md#guards': ['suspendedStepTimeoutMs'],
        'engine.md#other-reasons-for-a-skip': ['unknownBody'],
        'sign-in.md#behind-a-reverse-proxy': ['publicUrl'],
        'security.md#the-audit-log': ['auditRetentionDays'],
        'security.md#secrets-in-files': ['secrets'],
        'notifications.md': ['notify'],
        'artifacts.md#where-they-are-kept': ['artifacts'],
        'workers.md#settings': ['temporal'],
        'agents.md#agents-and-teams': ['agents', 'teams'],
        'agents.md#settings-of-one-step': ['mcpServers'],
        'limits.md': ['limits'],
        '../production.md#several-nodes': ['leaseMs'],
        '../operation.md#retention': ['retentionDays'],
      },
    }),
  );
}
