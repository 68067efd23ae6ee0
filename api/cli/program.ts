import { createRequire } from 'node:module';
import { Command, InvalidArgumentError, Option } from 'commander';
import { runStatuses, waitKinds } from '../../machines/run.ts';
import type { Invocation } from './invocation.ts';

type Action<Options> = (invocation: Invocation, options: Options, ...args: string[]) => Promise<number>;

/** Commands are loaded when they are called, so that `--help` costs little more than starting Node. */
function lazy<Options>(load: () => Promise<Action<Options>>): (this: Command) => Promise<void> {
  return async function () {
    const [{ invoke }, action] = await Promise.all([import('./invocation.ts'), load()]);
    const options = this.optsWithGlobals();
    process.exitCode = await invoke(options, (invocation) => action(invocation, options as Options, ...this.args));
  };
}

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function between(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

function withFilter(command: Command): Command {
  return command
    .option('--template <id>', 'only runs of this template')
    .addOption(new Option('--status <status>', 'only runs with this status').choices(runStatuses))
    .addOption(new Option('--waiting-for <kind>', 'only runs with a step that waits for this').choices(waitKinds))
    .option('-i, --input <key=value>', 'only runs with this input; may be repeated', repeated)
    .option('--since <time>', 'only runs started since then, such as 2d, 2030-01-31 or 2030-01-31T09:00Z')
    .option('--until <time>', 'only runs started before then')
    .option('--started-by <name>', 'only runs that this person or token started');
}

function withSelection(command: Command): Command {
  return withFilter(command).option('-y, --yes', 'do not ask before changing the runs that a filter finds');
}

const epilogue = `
A command that moves a run follows it, and exits with
  0  when it completed
  1  when it failed or was cancelled
  2  for a wrong call or template
  3  when it waits for an answer or an event; the command that supplies it is printed

Settings come from runchart.yaml in the current folder, and from the environment, which wins:
  RUNCHART_HOME          the folder for the embedded database and run folders (default .runchart)
  RUNCHART_DATABASE_URL  a PostgreSQL server to use instead of the embedded database
  RUNCHART_URL           a Runchart server to send commands to
  RUNCHART_TOKEN         the admin token of that server, or of "runchart serve"`;

export function createProgram(): Command {
  const { version, description } = createRequire(import.meta.url)('runchart/package.json');
  const program = new Command('runchart')
    .description(description)
    .version(version)
    .option('--json', 'print the result alone on stdout, as JSON')
    .option('-w, --workspace <name>', 'the workspace to work in (default: a token\'s own, else "default")')
    .configureHelp({ showGlobalOptions: true })
    .addHelpText('after', epilogue)
    .exitOverride();

  program
    .command('run')
    .description('run a template, and show each step as it goes')
    .argument(
      '<template>',
      'a YAML or JSON file, which is saved as the latest version of its id, or the id of a saved template',
    )
    .option('-i, --input <key=value>', 'an input; may be repeated', repeated)
    .option('--with <file>', 'first save a template that this one calls; may be repeated', repeated)
    .option('--dry-run', 'execute only the bodies that support a dry run')
    .option('--local', 'execute every step here, whatever runsOn says')
    .option('--inspect', 'also serve a page that feeds the run to the Stately inspector, until Ctrl-C')
    .action(lazy(async () => (await import('./commands/run.ts')).run));

  program
    .command('test <file>')
    .description("play paths generated from a template's machine, with scripted bodies, and report what they cover")
    .option('-i, --input <key=value>', 'an input; may be repeated', repeated)
    .option('--execute <bodyKey>', 'execute this body instead of scripting it; may be repeated', repeated)
    .action(lazy(async () => (await import('./commands/test.ts')).test));

  program
    .command('serve')
    .description('serve the HTTP API, and execute every unfinished run')
    .option('--port <number>', 'the port; 0 takes a free one', between(0, 65535), 4700)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--drain <duration>', 'when told to stop, let executing steps finish for this long, such as 10m')
    .action(lazy(async () => (await import('./commands/serve.ts')).serve));

  program
    .command('worker')
    .description('execute the steps of a queue for the server at RUNCHART_URL')
    .requiredOption('--queue <queue>', 'the queue that runsOn names; may be repeated', repeated)
    .option('--concurrency <number>', 'how many steps execute at once', between(1, 1000), 4)
    .option('--drain <duration>', 'when told to stop, let executing steps finish for this long, such as 10m')
    .action(lazy(async () => (await import('./commands/worker.ts')).worker));

  program
    .command('workers')
    .description('list the queues, their workers and their backlog')
    .action(lazy(async () => (await import('./commands/workers.ts')).workers));

  program
    .command('check <files...>')
    .description('validate templates, explore their paths and prove their rules')
    .option('--validate-only', 'do not explore, and prove no rule')
    .addHelpText('after', '\nExits with 0 when all is clean, 1 with warnings, and 2 with errors.')
    .action(lazy(async () => (await import('./commands/check.ts')).check));

  program
    .command('doctor')
    .description('check the database, git, the sandbox and each agent, and say how to fix what fails')
    .action(lazy(async () => (await import('./commands/doctor.ts')).doctor));

  program
    .command('mcp')
    .description('serve MCP on stdio, so that your coding agent can write, check and run templates')
    .action(lazy(async () => (await import('./commands/mcp.ts')).mcp));

  program
    .command('graph <file>')
    .description("print a template's diagram, or its machine's config for Stately")
    .addOption(new Option('--format <format>', 'what to print').choices(['mermaid', 'xstate']).default('mermaid'))
    .action(lazy(async () => (await import('./commands/graph.ts')).graph));

  withFilter(program.command('runs'))
    .description('list runs, newest first')
    .option('--limit <number>', 'how many to list', between(1, 1000), 50)
    .option('--cursor <cursor>', 'continue an earlier list')
    .action(lazy(async () => (await import('./commands/runs.ts')).runs));

  program
    .command('show <run>')
    .description("show a run's steps, its state and what it waits for")
    .action(lazy(async () => (await import('./commands/show.ts')).show));

  program
    .command('logs <run>')
    .description("print what a run's steps logged")
    .option('-f, --follow', 'keep printing until the run ends')
    .option('--step <id>', 'only the log of this step, block or address')
    .action(lazy(async () => (await import('./commands/logs.ts')).logs));

  program
    .command('artifacts <run>')
    .description("list the files that a run's steps stored, or download them")
    .option('--out <folder>', 'download them into this folder')
    .option('--step <id>', 'only those of this step or block')
    .option('--by-step', 'with --out, make a folder for each step, item and round')
    .action(lazy(async () => (await import('./commands/artifacts.ts')).artifacts));

  program
    .command('inspect <run>')
    .description('serve a local page that feeds a run to the Stately inspector')
    .action(lazy(async () => (await import('./commands/inspect.ts')).inspect));

  program
    .command('resume <run>')
    .description('carry on with a run where it stopped')
    .action(lazy(async () => (await import('./commands/control.ts')).resume));

  program
    .command('send <run> <type>')
    .description('send an event to a run')
    .option('--data <json>', "the event's data")
    .action(lazy(async () => (await import('./commands/supply.ts')).send));

  program
    .command('approve <run> <step>')
    .description('approve at a gate')
    .option('--reason <text>', 'recorded with the decision')
    .option('--opening <id>', 'refuse the answer if the gate has asked again since')
    .action(lazy(async () => (await import('./commands/supply.ts')).approve));

  program
    .command('reject <run> <step>')
    .description('reject at a gate')
    .option('--reason <text>', 'recorded with the decision')
    .option('--opening <id>', 'refuse the answer if the gate has asked again since')
    .action(lazy(async () => (await import('./commands/supply.ts')).reject));

  program
    .command('answer <run> <step>')
    .description('answer a gate that has its own schema')
    .requiredOption('--data <json>', 'the answer')
    .option('--opening <id>', 'refuse the answer if the gate has asked again since')
    .action(lazy(async () => (await import('./commands/supply.ts')).answer));

  withSelection(program.command('cancel [runs...]'))
    .description('cancel a run and its children, and wait for their handlers; a second cancel stops those')
    .action(lazy(async () => (await import('./commands/many-runs.ts')).cancel));

  program
    .command('kill <run> <step>')
    .description('fail one open step, named by its id or by an address such as test[2]')
    .action(lazy(async () => (await import('./commands/control.ts')).kill));

  withSelection(program.command('retry [runs...]'))
    .description('run the rest of a failed or cancelled run')
    .action(lazy(async () => (await import('./commands/many-runs.ts')).retry));

  program
    .command('backfill <template>')
    .description("start a run for each instant that a template's schedule planned in the past, unless it has one")
    .requiredOption('--from <time>', 'the start of the range, such as 2030-01-31, 2030-01-31T09:00Z or 7d')
    .requiredOption('--to <time>', 'its end, which is included')
    .action(lazy(async () => (await import('./commands/backfill.ts')).backfill));

  program
    .command('fork <run>')
    .description("start a new run that keeps some of this one's work")
    .option('--from <step>', 'run this step again, with all that follows it')
    .option('--state <json>', 'keys to set in the state')
    .option('--latest', "use the template's latest version")
    .action(lazy(async () => (await import('./commands/fork.ts')).fork));

  program
    .command('init')
    .description('make a starter project in this folder')
    .action(lazy(async () => (await import('./commands/init.ts')).init));

  program
    .command('schemas')
    .description('write the JSON Schemas of templates and of runchart.yaml, for editors')
    .argument('[folder]', 'where to write them (default: schemas)')
    .action(lazy(async () => (await import('./commands/schemas.ts')).schemas));

  const templates = program.command('templates').description('work on saved templates');
  templates
    .command('list')
    .description('list the templates')
    .action(lazy(async () => (await import('./commands/templates.ts')).list));
  templates
    .command('enable <id>')
    .description('let a template start runs')
    .action(lazy(async () => (await import('./commands/templates.ts')).enable));
  templates
    .command('disable <id>')
    .description('stop a template from starting runs')
    .action(lazy(async () => (await import('./commands/templates.ts')).disable));
  templates
    .command('triggers <id>')
    .description("list a template's triggers, with a schedule's next run and a webhook's path")
    .action(lazy(async () => (await import('./commands/templates.ts')).triggers));
  templates
    .command('export <id>')
    .description('print a template in the full form, as YAML')
    .action(lazy(async () => (await import('./commands/templates.ts')).exportTemplate));

  program
    .command('audit')
    .description('list who changed what, newest first')
    .option('--actor <name>', 'only what this person or token did')
    .option('--operation <name>', 'only this operation, such as submit or putTemplate')
    .option('--target <id>', 'only changes to the run, template or other record with this id')
    .option('--since <time>', 'only from this time on: ISO 8601, or a duration before now such as 2d')
    .option('--until <time>', 'only before this time')
    .option('--limit <number>', 'how many to list', between(1, 1000), 50)
    .option('--cursor <cursor>', 'continue an earlier list')
    .action(lazy(async () => (await import('./commands/audit.ts')).audit));

  const tokens = program.command('tokens').description("create, list or revoke the workspace's tokens");
  tokens
    .command('create <name>')
    .description('make a token, and print its secret')
    .requiredOption(
      '--scope <scope>',
      'one of read, run, approve, admin and work; may be repeated, or joined by commas',
      repeated,
    )
    .option('--group <group>', "put it in a group that a gate's approvers can name; may be repeated", repeated)
    .option('--queue <queue>', 'with the scope work, a queue that it reaches; may be repeated', repeated)
    .option('--expires <duration>', 'how long it lasts, such as 90d (default: for ever)')
    .action(lazy(async () => (await import('./commands/tokens.ts')).create));
  tokens
    .command('list')
    .description('list the tokens')
    .action(lazy(async () => (await import('./commands/tokens.ts')).list));
  tokens
    .command('revoke <name>')
    .description('revoke the token that has this name or id')
    .action(lazy(async () => (await import('./commands/tokens.ts')).revoke));

  program
    .command('backup <file>')
    .description('write the embedded database to a .tar.gz file, also while it is in use')
    .option('--force', 'replace the file if it exists')
    .action(lazy(async () => (await import('./commands/backup.ts')).backup));

  program
    .command('restore <file>')
    .description('restore the embedded database from a backup')
    .option('--force', 'move aside the database that is there')
    .action(lazy(async () => (await import('./commands/backup.ts')).restore));

  return program;
}
