import { createRequire, SourceMap } from 'node:module';

/**
 * Makes stack traces name the source's files and lines instead of the bundle's. Node's `--enable-source-maps` would read
 * the map at every start. V8 formats a stack only when it is read, so here a process without errors never reads the map.
 */
export function mapStackTraces(bundle: string): void {
  let map: SourceMap | undefined;

  function describe(frame: NodeJS.CallSite): string {
    const text = String(frame);
    if (frame.getFileName() !== bundle) return text;
    const { readFileSync }: typeof import('node:fs') = createRequire(bundle)('node:fs');
    map ??= new SourceMap(JSON.parse(readFileSync(`${bundle}.map`, 'utf8')));
    const [line, column] = [frame.getLineNumber() ?? 1, frame.getColumnNumber() ?? 1];
    const entry = map.findEntry(line - 1, column - 1);
    if (!('originalSource' in entry)) return text;
    // The map's paths lead from the bundle's folder up to the package's root, or to the folder that holds node_modules.
    const source = entry.originalSource.replace(/^(\.\.\/)+/, '');
    const place = `${source}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
    return text.replace(`${bundle}:${line}:${column}`, () => place);
  }

  Error.prepareStackTrace = (error, frames) =>
    [Error.prototype.toString.call(error), ...frames.map(describe)].join('\n    at ');
}
