import { overLimit } from '../../../machines/limits.ts';
import { readFinalMessage } from './final-message.ts';
import { afterAnswer, describeExit, type Harness, runProgram } from './job.ts';

/** A program that has submitted its answer has this long to report its usage and exit. */
const graceMs = 5000;

/** Runs any program. It gets the prompt on stdin, and answers through MCP or on stdout. */
export const runCommand: Harness = async (job) => {
  const { assignment, limits, log } = job;
  const done = new AbortController();
  afterAnswer(job, graceMs, () => done.abort());
  let stdout = '';
  let stdoutBytes = 0;
  const end = await runProgram(job, done.signal, {
    input: assignment.prompt,
    onOutput(text, stream) {
      job.touch();
      log.print(text, stream);
      if (stream === 'stderr') return;
      stdoutBytes += Buffer.byteLength(text);
      if (stdoutBytes > limits.outputBytes)
        throw new Error(`was stopped. ${overLimit('Its output', 'outputBytes', limits)}`);
      stdout += text;
    },
  });
  if (!end) return undefined;
  if (end.exitCode !== 0) throw new Error(describeExit(end));
  const answer = readFinalMessage(assignment, stdout, limits);
  if ('problem' in answer) throw new Error(answer.problem);
  return answer;
};
