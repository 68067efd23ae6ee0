// Reads a guide as the list of things that its reader does. Every code block must be one of these:
//
// - A file, whose first line is a comment with its path, such as `# pipelines/ship.yaml` or `// bodies.mjs`.
// - A `console` block, in which each `$ command` is followed by its output. A command must exit with 0, unless it ends with
//   a comment such as `# exits with 3`. One that ends with `&` stays in the background. `\` continues a line.
// - Any block that follows the comment `<!-- Not run: the reason -->`.

const codeBlock = /(?<skipped><!-- Not run: .+ -->\n+)?^(?<indent> *)```(?<language>.*)\n(?<text>[\s\S]*?)^ *```$/gm;

export function actionsOf(markdown) {
  return [...markdown.matchAll(codeBlock)].flatMap(({ groups: { skipped, indent, language, text: indented } }) => {
    if (skipped) return [];
    const text = indented.replace(new RegExp(`^${indent}`, 'gm'), '');
    if (language === 'console' && text.startsWith('$ ')) return text.split(/^\$ /m).slice(1).map(commandOf);
    const path = text.match(/^(?:#|\/\/) ([\w./-]+\.\w+)\n/)?.[1];
    if (!path) throw new Error(`This block is no file, no console session, and is not marked as not run:\n${text}`);
    return [{ path, text }];
  });
}

function commandOf(text) {
  const [, command, shown] = text.match(/^((?:.*\\\n)*.*)\n([\s\S]*)/);
  const exitCode = Number(command.match(/# exits with (\d+)/)?.[1] ?? 0);
  return { command, shown, exitCode, isBackground: command.endsWith('&') };
}
