// People bring field names from GitHub Actions and similar tools. Each gets a message that names our way.
import { own } from '../json.ts';

const anywhere: Readonly<Record<string, string>> = {
  needs: 'Write after, with the id of a step or a list of ids.',
  depends: 'Write after, with the id of a step or a list of ids.',
  depends_on: 'Write after, with the id of a step or a list of ids.',
  uses: 'Name a body in bodyKey, or write a command in run. For actions/checkout, write checkout: <repository>.',
  'runs-on': "Remove it to run on the engine's machine, or write runsOn with the name of a queue of workers.",
  jobs: 'Write steps, as a list. A step with steps of its own groups them as a job does, and after orders them.',
  stages: 'Order the steps with after, and group them in a step that has steps of its own.',
  strategy:
    'Write each, with a map of lists for a matrix. Beside it, concurrency and onItemFailure say how its items run.',
  matrix: 'Write each, with a map of lists.',
  'max-parallel': 'Write concurrency, beside each.',
  'fail-fast':
    'Remove it, and the first failed item fails the step. With onItemFailure: continue beside each, all items run, but the step completes even if some failed.',
  'continue-on-error': 'Write continueOnFail.',
  'timeout-minutes': 'Write timeoutMs on a step or under defaults, as in timeoutMs: 10m.',
  'working-directory': 'Write cwd.',
  shell: 'Bash runs the text of run. For another program, start the text with a line such as #!/usr/bin/env python3.',
  container: 'Start the container from run, as in docker run.',
  services: 'Start the service in a step, and stop it under finally.',
  permissions: 'Remove it. A step gets only the secrets that it or the template lists under secrets.',
  environment: 'Write env for variables. For an approval before a deployment, add a step with ask.',
  outputs: 'Give a step an outputKey, and read its output as {{key}}.',
};

const inStep: Readonly<Record<string, string>> = {
  name: 'Write id for the name that other steps use, and label for the one that people see.',
  with: "A body's settings go under extras, and a script's under env.",
  command: 'Write run.',
  when: 'Write if.',
  until: 'It belongs under repeat, as in repeat: { until: … }.',
};

/** Returns what to write for a field of a template or a step, given the fields that are allowed in its place. */
export function adviceForForeignField(field: string, allowed: readonly string[]): string | undefined {
  if (!allowed.includes('steps')) return undefined;
  return own(anywhere, field) ?? (allowed.includes('after') ? own(inStep, field) : undefined);
}
