/** The marks that reorder text could make it read differently from what it says, so they are spelt out. */
export function withVisibleMarks(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}
