// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's escape sequences
const escapes = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]+[0-~]|[78=>cM])/g;

/** Returns a line as a terminal would leave it: without colour codes, and with the last state of a progress bar. */
export function plainLine(line: string): string {
  const text = line.replace(escapes, '');
  let end = text.length;
  while (text[end - 1] === '\r') end--;
  return text.slice(text.lastIndexOf('\r', end - 1) + 1, end);
}

export function plainText(text: string): string {
  return text.split('\n').map(plainLine).join('\n');
}
