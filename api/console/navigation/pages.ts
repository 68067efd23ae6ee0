/** The console's addresses, below its root. The server reads this too, to know which paths are pages. */
const patterns = {
  runs: /^(?:\/runs)?\/?$/,
  run: /^\/runs\/([^/]+)\/?$/,
  inbox: /^\/inbox\/?$/,
  templates: /^\/templates\/?$/,
  template: /^\/templates\/([^/]+)\/?$/,
  launch: /^\/templates\/([^/]+)\/run$/,
  edit: /^\/templates\/([^/]+)\/edit$/,
  newTemplate: /^\/new-template$/,
  deliveries: /^\/deliveries\/?$/,
  workers: /^\/workers\/?$/,
  audit: /^\/audit\/?$/,
};

export type PageName = keyof typeof patterns;

/** Finds the page for a path, and the id in that path, which is still percent-encoded. */
export function pageAt(path: string): { name: PageName; id: string } | undefined {
  for (const [name, pattern] of Object.entries(patterns)) {
    const match = pattern.exec(path);
    if (match) return { name: name as PageName, id: match[1] ?? '' };
  }
  return undefined;
}
