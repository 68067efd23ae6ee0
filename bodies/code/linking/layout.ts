import { posix } from 'node:path';
import type { FileHead } from '../queries.ts';
import type { Manifest } from '../tables.ts';

/** Knows a repository's files and the names of its packages. Folders are relative, and the top is `.`. */
export class Layout {
  readonly #namespaces = new Map<string, string>();
  readonly #byFolder = new Map<string, string[]>();
  readonly #byNamespace = new Map<string, string[]>();
  readonly #manifests: readonly Manifest[];

  constructor(files: readonly FileHead[], manifests: readonly Manifest[]) {
    this.#manifests = manifests;
    for (const { path, namespace } of files.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
      this.#namespaces.set(path, namespace ?? '');
      addTo(this.#byFolder, posix.dirname(path), path);
      addTo(this.#byNamespace, `${posix.extname(path)} ${namespace ?? ''}`, path);
    }
  }

  /** Returns a list with the first of these paths that is a file, or an empty list. */
  firstOf(paths: readonly string[]): string[] {
    const found = paths.find((path) => this.#namespaces.has(path));
    return found === undefined ? [] : [found];
  }

  filesIn(folder: string): string[] {
    return this.#byFolder.get(folder) ?? [];
  }

  /** Lists the enclosing folders, nearest first. */
  foldersAbove(file: string): string[] {
    const folder = posix.dirname(file);
    return folder === '.' ? [folder] : [folder, ...this.foldersAbove(folder)];
  }

  namespaceOf(file: string): string {
    return this.#namespaces.get(file) ?? '';
  }

  declaring(namespace: string, extension: string): string[] {
    return this.#byNamespace.get(`${extension} ${namespace}`) ?? [];
  }

  manifestAbove(manifestFile: string, file: string): Manifest | undefined {
    return this.foldersAbove(file)
      .map((above) => this.#manifests.find((each) => each.file === manifestFile && each.folder === above))
      .find(Boolean);
  }

  /** Finds the one package whose name starts the module's name, and returns the rest of that name too. */
  packageOf(manifestFile: string, module: string): { folder: string; rest: string } | undefined {
    const [best, second] = this.#manifests
      .filter(({ file, name }) => file === manifestFile && `${module}/`.startsWith(`${name}/`))
      .sort((a, b) => b.name.length - a.name.length);
    if (!best || best.name === second?.name) return undefined;
    return { folder: best.folder, rest: module.slice(best.name.length + 1) };
  }
}

function addTo(lists: Map<string, string[]>, key: string, item: string): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
