import type { Command, Option } from 'commander';
import { code, page, paragraphs, sentence, table } from './markdown.ts';

/** Where the manual says more about a command. */
const explanations = {
  run: 'cli.md#following-a-run',
  test: 'testing.md',
  serve: 'cli.md#serve',
  worker: 'workers.md',
  check: 'check.md',
  doctor: 'cli.md#doctor',
  mcp: 'cli.md#mcp',
  graph: 'check.md#diagrams',
  runs: 'runs.md#search',
  logs: 'cli.md#steps-in-blocks',
  artifacts: 'artifacts.md#downloading',
  inspect: 'cli.md#the-stately-inspector',
  cancel: 'cli.md#cancelling',
  retry: 'runs.md#many-runs-at-once',
  backfill: 'runs.md#backfill',
  fork: 'engine.md#forks',
  init: 'project.md',
  schemas: 'project.md#completion-in-editors',
  audit: 'security.md#the-audit-log',
  'tokens create': 'security.md#tokens',
  backup: '../operation.md#backup-and-restore',
  restore: '../operation.md#backup-and-restore',
};

function flagRow({ flags, description, mandatory, argChoices, defaultValue }: Option): string[] {
  const facts = [
    sentence(description),
    mandatory && 'Required.',
    argChoices && `One of ${argChoices.map(code).join(', ')}.`,
    defaultValue !== undefined && `Default: ${code(defaultValue)}.`,
  ];
  return [code(flags), facts.filter(Boolean).join(' ')];
}

const flagTable = (options: readonly Option[]) => table(['Flag', 'Meaning'], options.map(flagRow));

function sectionsOf(command: Command, searchFlags: Option[], parent = ''): string[] {
  const name = `${parent}${command.name()}`;
  if (command.commands.length > 0) return command.commands.flatMap((each) => sectionsOf(each, searchFlags, `${name} `));
  const shared = searchFlags.map(({ flags }) => command.options.find((option) => option.flags === flags));
  const reusesSearch = name !== 'runs' && shared.every(Boolean);
  const facts = [
    sentence(command.description()),
    ...command.registeredArguments.map((each) => each.description && `${code(each.name())} is ${each.description}.`),
    reusesSearch && 'In place of ids, it takes the filters of [`runs`](#runs).',
    explanations[name] && `[More](${explanations[name]})`,
  ];
  const usage = `runchart ${name} ${command.usage().replace('[options]', '').trim()}`.trim();
  const own = command.options.filter((option) => !reusesSearch || !shared.includes(option));
  return [paragraphs(`## ${name}`, `${code(usage)}: ${facts.filter(Boolean).join(' ')}`, flagTable(own))];
}

export function commandsPage(program: Command): string {
  const { options } = program.commands.find((command) => command.name() === 'runs');
  const searchFlags = options.filter(({ long }) => long !== '--limit' && long !== '--cursor');
  return page(
    'Commands',
    'This page lists every command with its flags. [The command line](cli.md) explains their output, exit codes and settings.',
    'Every command takes these flags, and `--help`:',
    flagTable(program.options),
    ...program.commands.flatMap((command) => sectionsOf(command, searchFlags)),
  );
}
