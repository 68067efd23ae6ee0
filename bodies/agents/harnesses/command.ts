import { overLimit } from '../../../machines/limits.ts';
import { afterAnswer, type Harness, howItEnded, runProgram } from './job.ts';
import { readLastWords } from './last-words.ts';

/** How long a program that has submitted its answer has to report its usage and leave. */
const graceMs = 5000;

/** Any program: the prompt on stdin, and the answer through MCP or on stdout. */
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
  if (end.exitCode !== 0) throw new Error(howItEnded(end));
  const answer = readLastWords(assignment, stdout);
  if ('problem' in answer) throw new Error(answer.problem);
  return answer;
};
