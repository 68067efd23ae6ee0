import { RunchartError } from '../../machines/errors.ts';

/** Puts ids in the place of a route's `{name}` segments. */
export function fillPath(path: string, params: Record<string, unknown>): string {
  return path.replace(/([\w-]+)\/\{(\w+)\}/g, (_, collection: string, name: string) => {
    const id = String(params[name]);
    // A URL drops an empty segment, `.` and `..`, so the request would reach another route.
    if (/^\.{0,2}$/.test(id)) {
      throw new RunchartError('not-found', `There is no ${collection.replace(/ies$/, 'y').replace(/s$/, '')} "${id}"`);
    }
    return `${collection}/${encodeURIComponent(id)}`;
  });
}
