/** The second half of a double click or a double tap comes within this time. */
export const doubleClickMs = 700;

let timer: ReturnType<typeof setTimeout> | undefined;

/** A click may put another control under the pointer, so for a moment no button, link or checkbox can be clicked. */
export function shieldFromSecondClick(): void {
  const { dataset } = document.documentElement;
  dataset.shielded = '';
  clearTimeout(timer);
  timer = setTimeout(() => delete dataset.shielded, doubleClickMs);
}
