const context = document.createElement('canvas').getContext('2d');

/** Measures a step's name in pixels, so that its place can be made wide enough before it is drawn. */
export function widthOfName(name: string): number {
  if (!context) return 0;
  context.font = '600 13px "Inter Variable", system-ui, sans-serif';
  // The margin allows for a font that has not loaded yet.
  return Math.ceil(context.measureText(name).width * 1.05);
}
