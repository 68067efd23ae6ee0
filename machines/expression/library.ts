// biome-ignore lint/style/noRestrictedImports: this only loads a pure library, later than an import would
import { createRequire } from 'node:module';
import type * as Cel from '@bufbuild/cel';
import type * as CelExtensions from '@bufbuild/cel/ext';

export type Library = typeof Cel & Pick<typeof CelExtensions, 'strings'>;

/** This is a node of an expression's syntax tree. */
export type Expr = NonNullable<ReturnType<Library['parse']>['expr']>;

let loaded: Library | undefined;

/** Returns the CEL library. It loads on first use, and synchronously, because a chart's guards cannot wait. */
export function library(): Library {
  if (loaded) return loaded;
  const load = createRequire(import.meta.url);
  loaded = { ...load('@bufbuild/cel'), strings: load('@bufbuild/cel/ext').strings } as Library;
  return loaded;
}
