// Quoting keeps a value in one word, but some builtins then evaluate that word: as arithmetic, or as the name of a
// variable, whose subscript is arithmetic too.

import { markUnsafe, type PlaceholderSite, placeholderMarker, requireIntegers, type ScanState } from './cursor.ts';
import type { Word } from './words.ts';

const arithmeticTests = new Set(['-eq', '-ne', '-lt', '-le', '-gt', '-ge']);
const declarations = new Set(['declare', 'typeset', 'local', 'readonly', 'export']);
const assignment = /^([A-Za-z_]\w*)(\[.*?\])?\+?=/s;

export function isAssignment(word: Word): boolean {
  return assignment.test(word.text);
}

/** Restricts the placeholders in the words between `[[` and `]]`. */
export function restrictTest(words: readonly Word[]): void {
  words.forEach((word, index) => {
    if (!word.isUnquoted || !arithmeticTests.has(word.text)) return;
    for (const operand of [words[index - 1], words[index + 1]]) requireIntegers(operand?.sites ?? []);
  });
  restrictNamesAfter('-v', words);
}

/** Restricts the placeholders in the words of a simple command. */
export function restrictCommand(words: readonly Word[], scanState: ScanState): void {
  const nameIndex = words.findIndex((word) => !isAssignment(word) && !/^(builtin|command|-p|--)$/.test(word.text));
  for (const word of nameIndex < 0 ? words : words.slice(0, nameIndex)) restrictAssignedValue(word, scanState);
  if (nameIndex < 0) return;
  const [name = '', args] = [words[nameIndex]?.text, words.slice(nameIndex + 1)];

  if (declarations.has(name)) restrictDeclaration(name, args, scanState);
  else if (name === 'let') requireIntegers(args.flatMap((word) => word.sites));
  else if (name === 'test' || name === '[') restrictNamesAfter('-v', args);
  else if (name === 'printf') restrictNamesAfter('-v', args.slice(0, 2));
  else if (name === 'wait') restrictNamesAfter('-p', args);
  else if (name === 'unset') args.forEach(restrictVariableName);
  else if (name === 'read') {
    const isOptionValue = (index: number): boolean => /^-[a-z]*[dinNptu]$/.test(args[index - 1]?.text ?? '');
    args.filter((word, index) => !word.text.startsWith('-') && !isOptionValue(index)).forEach(restrictVariableName);
  }
}

function restrictDeclaration(builtin: string, args: readonly Word[], scanState: ScanState): void {
  const flags = args.flatMap(({ text }) => (text.startsWith('-') ? [text] : [])).join('');
  // `export` takes no subscripts, and its `-n` makes no reference.
  const isExport = builtin === 'export';
  for (const word of args) {
    const [target = word.text, name = word.text] = assignment.exec(word.text) ?? [];
    if (flags.includes('i')) scanState.integerVariables.add(name);
    if (/[aA]/.test(flags)) scanState.arrayVariables.add(name);
    if (!isExport) restrictVariableName({ ...word, text: target, sites: sitesInPrefix(word, target) });
    restrictAssignedValue(word, scanState);
    if (scanState.arrayVariables.has(name) && !word.isList && !target.includes('[')) {
      markUnsafe(word.sites, 'where bash reads it as a list; write name=(…)');
    }
    if (flags.includes('n') && !isExport) markUnsafe(word.sites, 'in the name of a variable');
  }
}

function restrictAssignedValue(word: Word, scanState: ScanState): void {
  const name = assignment.exec(word.text)?.[1];
  if (name === undefined) return;
  if (word.isList) scanState.arrayVariables.add(name);
  if (scanState.integerVariables.has(name)) requireIntegers(word.sites);
}

function restrictNamesAfter(option: string, words: readonly Word[]): void {
  words.filter((_word, index) => words[index - 1]?.text === option).forEach(restrictVariableName);
}

function restrictVariableName({ text, sites }: Word): void {
  if (/^[A-Za-z_]\w*\[/.test(text)) requireIntegers(sites);
  else markUnsafe(sites, 'in the name of a variable');
}

/** Returns the placeholders in `prefix`, which is the start of the word. */
function sitesInPrefix(word: Word, prefix: string): PlaceholderSite[] {
  return word.sites.slice(0, prefix.split(placeholderMarker).length - 1);
}
