import type { Invocation } from '../invocation.ts';

/** Quotes text so that a shell reads it back as one word. */
function quote(word: string): string {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  if (!/\p{Cc}/u.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const bytes = (found: string): string => Buffer.from(found).toString('hex').replace(/../g, '\\x$&');
  return `$'${word.replace(/[\p{Cc}'\\]/gu, bytes)}'`;
}

/** Formats a command so that it works when it is pasted into the shell that started this one. */
export function commandLine(
  { workspace }: Invocation,
  command: string,
  args: string[],
  options: Record<string, string | string[] | true | undefined> = {},
): string {
  const { npm_command, npm_lifecycle_script } = process.env;
  const program = npm_command === 'exec' && npm_lifecycle_script?.includes('runchart') ? 'npx runchart' : 'runchart';
  const all: typeof options = { ...options, workspace: workspace === 'default' ? undefined : workspace };
  const flags = Object.entries(all).flatMap(([name, value]) =>
    value === true ? [`--${name}`] : [value ?? []].flat().flatMap((each) => [`--${name}`, each]),
  );
  const words = args.some((arg) => arg.startsWith('-')) ? [...flags, '--', ...args] : [...args, ...flags];
  return [program, command, ...words.map(quote)].join(' ');
}
