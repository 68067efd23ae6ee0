import { isObject, type Json } from '../../machines/json.ts';
import { GitHubError } from './error.ts';

export interface Page {
  items: readonly Json[];
  /** The length of the whole list, for the routes that report it. */
  total?: number;
}

/** Finds the list in a reply. Most replies are the list itself, and some are an object that holds it. */
export function readPage(route: string, data: Json): Page {
  if (data === null) return { items: [] };
  if (Array.isArray(data)) return { items: data };
  if (isObject(data)) {
    if (data.incomplete_results === true) throw new GitHubError(`GitHub ran out of time for ${route}, and gave a part`);
    const lists = Object.values(data).filter(Array.isArray);
    const total = data.total_count ?? data.total_commits;
    // A search, a comparison and a commit hold several lists, of which one has pages.
    const named = [data.items, data.commits, data.files].find(Array.isArray);
    // An object with an id is a single resource, even if it holds a list.
    const items = named ?? (lists.length === 1 && data.id === undefined ? lists[0] : undefined);
    if (items) return { items, total: typeof total === 'number' ? total : undefined };
  }
  throw new Error(`${route} does not give a list, so it has no pages`);
}
