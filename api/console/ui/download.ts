/** Makes the browser save these pieces as a file. */
export function download(name: string, pieces: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(pieces));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
