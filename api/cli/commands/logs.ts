import { once } from 'node:events';
import { RunchartError } from '../../../machines/errors.ts';
import { hasEnded } from '../../../machines/run.ts';
import type { LogEntry } from '../../engine.ts';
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
  const format = json ? (follow ? jsonLines : jsonPage()) : step === undefined ? labelled() : verbatim;
  let last: string | undefined;

  await connected(invocation, 'lasting', (connection) =>
    connection.repeatable(async (workspace) => {
      const run = await workspace.getRun(id);
      const stepIds = run.steps.map((known) => known.id);
      if (step !== undefined && !stepIds.includes(step)) {
        throw new RunchartError('not-found', `The run has no step "${step}". Its steps are ${stepIds.join(', ')}`);
      }
      if (follow && !hasEnded(run.status) && connection.place === 'here' && !settings.engine.databaseUrl) {
        note(
          paint('dim', `Nothing is moving this run. In another terminal: ${commandLine(invocation, 'resume', [id])}`),
        );
      }
      const changes = follow ? workspace.watch(id, { signal }) : [run];
      for await (const entry of tail(
        changes,
        (cursor) => workspace.logs(id, { stepId: step, cursor, limit: 200 }),
        last,
      )) {
        last = String(entry.seq);
        if (!process.stdout.write(format.entry(entry))) await once(process.stdout, 'drain', { signal });
        signal.throwIfAborted();
      }
      signal.throwIfAborted();
    }),
  );
  process.stdout.write(format.end());
  return ExitCode.ok;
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
    entry({ stepId, attempt, text }) {
      const label = render(process.stdout, [paint('dim', `${oneLine(stepId)}${attempt > 1 ? ` #${attempt}` : ''} | `)]);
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
