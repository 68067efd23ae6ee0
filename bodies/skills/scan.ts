import { isUtf8 } from 'node:buffer';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { rules } from './rules.ts';
import type { SkillFile, SkillFinding, SkillVerdict } from './values.ts';

const maxPerRuleAndFile = 20;

/** Returns a file's text, unless the file is binary. */
export function textOf({ content, encoding }: SkillFile): string | undefined {
  return encoding === undefined ? content : undefined;
}

/** Gives equal content one form. UTF-8 becomes text, with no byte-order mark and with LF line ends. */
export function normalized({ path, content, encoding }: SkillFile): SkillFile {
  const bytes = Buffer.from(content, encoding);
  if (!isUtf8(bytes) || (encoding && bytes.includes(0)))
    return { path, content: bytes.toString('base64'), encoding: 'base64' };
  return { path, content: new TextDecoder().decode(bytes).replaceAll('\r\n', '\n') };
}

export async function scan(files: readonly SkillFile[]): Promise<{ verdict: SkillVerdict; findings: SkillFinding[] }> {
  const findings: SkillFinding[] = [];
  for (const file of files) {
    // A shell runs a script with a stray byte in it, so binary files are read too, where the rule makes sense for them.
    const text = textOf(file) ?? Buffer.from(file.content, 'base64').toString('latin1');
    const inFile: SkillFinding[] = [];
    for (const [rule, { verdict, find }] of Object.entries(rules)) {
      if (file.encoding && (verdict === 'warn' || rule === 'hidden-characters')) continue;
      for (const line of linesAt(text, find(text))) inFile.push({ rule, verdict, file: file.path, line });
      await nextTurn();
    }
    findings.push(...inFile.sort((a, b) => a.line - b.line));
  }
  const worst = findings.find(({ verdict }) => verdict === 'quarantine') ?? findings[0];
  return { verdict: worst?.verdict ?? 'pass', findings };
}

function linesAt(text: string, offsets: number[]): Set<number> {
  const lines = new Set<number>();
  let [line, lineEnd] = [1, text.indexOf('\n')];
  for (const offset of offsets.sort((a, b) => a - b)) {
    for (; lineEnd >= 0 && lineEnd < offset; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
    if (lines.add(line).size === maxPerRuleAndFile) break;
  }
  return lines;
}
