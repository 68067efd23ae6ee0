export const code = (text: string) => `\`${text}\``;

/** Escapes what Markdown would take for a tag, and puts placeholders and flags in code style. */
export const prose = (text = '') =>
  text
    .split('`')
    .map((part, index) => (index % 2 ? part : part.replace(/</g, '\\<').replace(/(?<!\S)--[a-z-]+/g, code)))
    .join('`');

/** Makes a sentence of a phrase, such as a line of `--help`. */
export const sentence = (text: string) => prose(`${text[0].toUpperCase()}${text.slice(1).replace(/\.$/, '')}.`);

export function table(heads: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return rows.length === 0 ? '' : [heads, heads.map(() => '---'), ...rows].map(line).join('\n');
}

export const paragraphs = (...parts: string[]) => parts.filter(Boolean).join('\n\n');

export const page = (title: string, ...parts: string[]) =>
  `${paragraphs(`# ${title}`, '<!-- Generated. To update it, run: npx vitest run reference --update -->', ...parts)}\n`;
