// Quoting keeps a value in one word, but some builtins then evaluate that word: as arithmetic, or as the name of a
// variable, whose subscript is arithmetic too.

import { type Findings, mark, refuse, requireIntegers, type Slot } from './cursor.ts';
import type { Word } from './words.ts';

const arithmeticTests = new Set(['-eq', '-ne', '-lt', '-le', '-gt', '-ge']);
const declarations = new Set(['declare', 'typeset', 'local', 'readonly', 'export']);
const assignment = /^([A-Za-z_]\w*)(\[.*?\])?\+?=/s;

export function isAssignment(word: Word): boolean {
  return assignment.test(word.text);
}

/** The words between `[[` and `]]`. */
export function guardTest(words: readonly Word[]): void {
  words.forEach((word, index) => {
    if (!word.plain || !arithmeticTests.has(word.text)) return;
    for (const operand of [words[index - 1], words[index + 1]]) requireIntegers(operand?.slots ?? []);
  });
  guardNamesAfter('-v', words);
}

/** The words of a simple command. */
export function guardCommand(words: readonly Word[], findings: Findings): void {
  const nameIndex = words.findIndex((word) => !isAssignment(word) && !/^(builtin|command|-p|--)$/.test(word.text));
  for (const word of nameIndex < 0 ? words : words.slice(0, nameIndex)) guardAssignedValue(word, findings);
  if (nameIndex < 0) return;
  const [name = '', args] = [words[nameIndex]?.text, words.slice(nameIndex + 1)];

  if (declarations.has(name)) guardDeclaration(name, args, findings);
  else if (name === 'let') requireIntegers(args.flatMap((word) => word.slots));
  else if (name === 'test' || name === '[') guardNamesAfter('-v', args);
  else if (name === 'printf') guardNamesAfter('-v', args.slice(0, 2));
  else if (name === 'wait') guardNamesAfter('-p', args);
  else if (name === 'unset') args.forEach(guardName);
  else if (name === 'read') {
    const isOptionValue = (index: number): boolean => /^-[a-z]*[dinNptu]$/.test(args[index - 1]?.text ?? '');
    args.filter((word, index) => !word.text.startsWith('-') && !isOptionValue(index)).forEach(guardName);
  }
}

function guardDeclaration(builtin: string, args: readonly Word[], findings: Findings): void {
  const flags = args.flatMap(({ text }) => (text.startsWith('-') ? [text] : [])).join('');
  // `export` takes no subscripts, and its `-n` makes no reference.
  const isExport = builtin === 'export';
  for (const word of args) {
    const [target = word.text, name = word.text] = assignment.exec(word.text) ?? [];
    if (flags.includes('i')) findings.integerVariables.add(name);
    if (/[aA]/.test(flags)) findings.arrayVariables.add(name);
    if (!isExport) guardName({ ...word, text: target, slots: slotsOf(word, target) });
    guardAssignedValue(word, findings);
    if (findings.arrayVariables.has(name) && !word.isList && !target.includes('[')) {
      refuse(word.slots, 'where bash reads it as a list; write name=(…)');
    }
    if (flags.includes('n') && !isExport) refuse(word.slots, 'in the name of a variable');
  }
}

function guardAssignedValue(word: Word, findings: Findings): void {
  const name = assignment.exec(word.text)?.[1];
  if (name === undefined) return;
  if (word.isList) findings.arrayVariables.add(name);
  if (findings.integerVariables.has(name)) requireIntegers(word.slots);
}

function guardNamesAfter(option: string, words: readonly Word[]): void {
  words.filter((_word, index) => words[index - 1]?.text === option).forEach(guardName);
}

function guardName({ text, slots }: Word): void {
  if (/^[A-Za-z_]\w*\[/.test(text)) requireIntegers(slots);
  else refuse(slots, 'in the name of a variable');
}

/** The placeholders in the first part of a word. */
function slotsOf(word: Word, start: string): Slot[] {
  return word.slots.slice(0, start.split(mark).length - 1);
}
