// Executes many scripts in one bash, each in a subshell. No program is on their PATH, and they run in a scratch folder.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bashInvocation } from '../../bodies/shell/script/invocation.ts';
import type { BoundScript } from '../../bodies/shell/script/placeholders.ts';

export interface Execution {
  /** The arguments of each call of `p` or of an unknown command, and the input of each call of `c`. */
  calls: string[];
  ran: boolean;
  hasErrors: boolean;
}

// The commands report to a file and print a constant, so no value comes back through a substitution. Each process has
// a file of its own, because bash writes line by line and the parts of a pipeline run at once.
const driver = String.raw`
report() { printf '%s\0' "$number $1" >>../reports/$BASHPID; }
p() { local words; printf -v words '<%s>' "$@"; report "$words"; echo out 2>/dev/null || :; }
c() { local text; IFS= read -r -d '' text; report "[$text]"; }
ran() { report ran; }
command_not_found_handle() { p "$@"; }
trap '' PIPE; shopt -s extglob; PATH=/nonexistent FUNCNEST=6 s=set number=0
while IFS= read -r -d '' input; do
  (eval "$input"; eval "$__runchart_script"; wait) </dev/null 2>../errors
  [[ -s ../errors ]] && report errors
  number=$((number + 1))
done <../scripts`;

export function executeAll(scripts: BoundScript[]): Execution[] {
  const folder = mkdtempSync(join(tmpdir(), 'runchart-fuzz-'));
  try {
    const cwd = join(folder, 'work');
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'bait'), '');
    const reportFolder = join(folder, 'reports');
    mkdirSync(reportFolder);
    writeFileSync(join(folder, 'scripts'), scripts.map((script) => `${bashInvocation(script).input}\0`).join(''));
    const env = { PATH: process.env.PATH, LC_ALL: 'C.UTF-8' };
    // Reading stdout to its end also waits for what the scripts left in the background.
    const { error, status } = spawnSync('bash', ['--norc', '-c', driver], { cwd, env, timeout: 600_000 });
    if (error || status !== 0) throw error ?? new Error(`Bash exited with ${status}`);

    const executions = scripts.map((): Execution => ({ calls: [], ran: false, hasErrors: false }));
    const reports = readdirSync(reportFolder).map((name) => readFileSync(join(reportFolder, name), 'utf8'));
    for (const [, number, text] of reports.join('').matchAll(/(\d+) ([^\0]*)\0/g)) {
      const execution = executions[Number(number)];
      if (text === 'ran') execution.ran = true;
      else if (text === 'errors') execution.hasErrors = true;
      else execution.calls.push(text);
    }
    return executions;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
