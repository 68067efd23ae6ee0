// Up to version 4.2, bash keeps the quotation marks in the replacement of "${text/pattern/"$value"}" as text. From
// version 5.2 they are needed, or an `&` in the value stands for the match. The bash that comes with macOS is 3.2.
// A compatibility level of 4.2 or less gives a new bash both faults, the second one even in an unquoted expansion.

import type { ProcessEnd } from '../process/run-process.ts';
import type { BoundScript } from './placeholders.ts';

const setsOldLevel = /\bBASH_COMPAT=["']?(3\.?[12]|4\.?[012])|\bshopt(?:[ \t]+[-\w]+)*[ \t]+compat(3[12]|4[012])\b/;

/** Throws if the bash that will run the script would change a value in a replacement. It finds out by trying one. */
export async function requireExactReplacements(
  { text, replacement }: BoundScript,
  runBash: (args: string[]) => Promise<ProcessEnd>,
): Promise<void> {
  if (!replacement) return;
  const quote = replacement.isQuoted ? '"' : '';
  const args = ['--norc', '-c', `text=a value='&'; result=${quote}\${text/a/"$value"}${quote}; [[ $result == '&' ]]`];
  if (!setsOldLevel.test(text)) {
    const { exitCode } = await runBash(args);
    if (exitCode === 0) return;
  }
  throw new Error(
    `${replacement.description} is in the replacement of \${text/pattern/…}, where this bash would change its value. ` +
      `On bash before 4.3, assign the result without quotes: result=\${text/pattern/…}. ` +
      'On a later one, set no compatibility level below 4.3',
  );
}
