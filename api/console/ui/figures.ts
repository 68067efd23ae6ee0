/** Formats a duration with at most two units: `840 ms`, `4.2 s`, `3m 20s`, `2d 4h`. */
export function durationText(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds < 60) return `${seconds < 10 ? Math.floor(ms / 100) / 10 : seconds} s`;
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** Formats a cost. The result is empty if nothing was spent. */
export function costText({ costCents, tokens }: { costCents: number; tokens: number }): string {
  const dollars = `$${(costCents / 100).toFixed(costCents < 1 ? 4 : 2)}`;
  return [costCents > 0 && dollars, tokens > 0 && counted(tokens, 'token')].filter(Boolean).join(' · ');
}

export function sizeText(bytes: number): string {
  if (bytes < 1000) return counted(bytes, 'byte');
  const units = ['kB', 'MB', 'GB'];
  const power = Math.min(units.length, Math.floor(Math.log10(bytes) / 3));
  return `${(bytes / 1000 ** power).toLocaleString('en', { maximumFractionDigits: 1 })} ${units[power - 1]}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** An id begins with its time, which neighbouring runs share, so its end is shown. */
export function shortId(id: string): string {
  return id.slice(-8);
}
