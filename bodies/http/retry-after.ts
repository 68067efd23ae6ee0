/**
 * Returns the delay that a response's Retry-After header asks for, or undefined if it has no valid one. A date is
 * compared with the response's own Date header, because the server's clock may differ from ours.
 */
export function retryAfterMs(headers: Headers, now: number): number | undefined {
  const value = headers.get('Retry-After') ?? '';
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  const time = parseHttpDate(value);
  return time === undefined ? undefined : Math.max(0, time - serverTime(headers, now));
}

/** The time on the server's clock when it answered. */
export function serverTime(headers: Headers, now: number): number {
  return parseHttpDate(headers.get('Date') ?? '') ?? now;
}

/** All three forms of an HTTP date begin with a weekday and are in GMT, but the oldest form does not name its zone. */
function parseHttpDate(text: string): number | undefined {
  if (!/^[a-z]{3}.* \d\d:\d\d:\d\d /i.test(text)) return undefined;
  return Date.parse(/ \d{4}$/.test(text) ? `${text} GMT` : text) || undefined;
}
