/** Makes the browser save these pieces of text as a file. */
export function download(name: string, pieces: string[]): void {
  const href = URL.createObjectURL(new Blob(pieces));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
