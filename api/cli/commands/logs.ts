import { once } from 'node:events';
import { RunchartError } from '../../../machines/errors.ts';
import type { LogEntry } from '../../../machines/log-entry.ts';
import { blocksAround, hasEnded, type PipelineRun } from '../../../machines/run.ts';
import { tail } from '../../operations/tail.ts';
import { connected } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { jsonLine, note, oneLine, paint, render } from '../print/terminal.ts';

interface LogsOptions {
  follow?: boolean;
  step?: string;
}

/** Turns entries into output one at a time, since a log may be larger than memory should be. */
interface Format {
  entry(entry: LogEntry): string;
  end(): string;
}

export async function logs(invocation: Invocation, { follow, step }: LogsOptions, id: string): Promise<number> {
  const { signal, json, settings } = invocation;
  let format = json ? (follow ? jsonLines : jsonPage()) : labelled();
  let last: string | undefined;

  await connected(invocation, 'lasting', (connection) =>
    connection.repeatable(async (workspace) => {
      const run = await workspace.getRun(id);
      const { stepId, address, hasOneWriter } = select(run, step);
      if (hasOneWriter && !json) format = verbatim;
      if (follow && !hasEnded(run.status) && connection.place === 'here' && !settings.engine.databaseUrl) {
        note(
          paint('dim', `Nothing is moving this run. In another terminal: ${commandLine(invocation, 'resume', [id])}`),
        );
      }
      const changes = follow ? workspace.watch(id, { signal }) : [run];
      for await (const entry of tail(changes, (cursor) => workspace.logs(id, { stepId, cursor, limit: 200 }), last)) {
        last = String(entry.seq);
        if (address !== undefined && entry.address !== address) continue;
        if (!process.stdout.write(format.entry(entry))) await once(process.stdout, 'drain', { signal });
        signal.throwIfAborted();
      }
      signal.throwIfAborted();
    }),
  );
  process.stdout.write(format.end());
  return ExitCode.ok;
}

interface Selection {
  stepId?: string;
  address?: string;
  /** Only one step, in one item or round, writes what is selected. */
  hasOneWriter?: boolean;
}

/** Reads `--step`, which is an id or an address. The run need no longer list the address, because its log stays. */
function select({ steps }: PipelineRun, name: string | undefined): Selection {
  if (name === undefined) return {};
  const named = steps.find(({ id }) => id === name);
  const step = named ?? steps.find(({ id }) => name.startsWith(id) && /^(\[\d+\])+$/.test(name.slice(id.length)));
  const loops = step ? [step, ...blocksAround(steps, step)].filter(({ block }) => block && block.type !== 'steps') : [];
  if (named) return { stepId: name, hasOneWriter: !named.block && loops.length === 0 };
  const isAddress = step && name.slice(step.id.length).split('[').length - 1 === loops.length;
  if (isAddress && !steps.some(({ parent, handler }) => parent === step.id && !handler)) {
    return { stepId: step.id, address: name, hasOneWriter: true };
  }
  throw new RunchartError(
    'not-found',
    `The run has no step "${name}". Its steps are ${steps.map(({ id }) => id).join(', ')}`,
  );
}

const verbatim: Format = { entry: ({ text }) => text, end: () => '' };

const jsonLines: Format = { entry: (entry) => `${jsonLine(entry)}\n`, end: () => '' };

function jsonPage(): Format {
  const opening = '{"items":[';
  let count = 0;
  return {
    entry: (entry) => `${count++ === 0 ? opening : ','}\n${jsonLine(entry)}`,
    end: () => `${count === 0 ? opening : '\n'}],"nextCursor":null}\n`,
  };
}

/** Puts its step before each line. A line that another step breaks into goes on under a new label. */
function labelled(): Format {
  let unfinished: string | undefined;
  return {
    entry({ stepId, address = stepId, attempt, text }) {
      const label = render(process.stdout, [
        paint('dim', `${oneLine(address)}${attempt > 1 ? ` #${attempt}` : ''} | `),
      ]);
      let output = '';
      for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) {
        if (unfinished !== label) output += unfinished === undefined ? label : `\n${label}`;
        output += line;
        unfinished = line.endsWith('\n') ? undefined : label;
      }
      return output;
    },
    end: () => (unfinished === undefined ? '' : '\n'),
  };
}
