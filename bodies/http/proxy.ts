// Chooses a request's proxy from the environment, by the rules of curl and git. The agent that undici has for this
// knows no address ranges, and sends https requests to HTTP_PROXY.
import { BlockList, isIP } from 'node:net';
import { PermanentError } from './message.ts';

/** Returns the proxy for an address, or undefined for a direct connection. */
export function proxyFor(url: URL): URL | undefined {
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const value = variable(name);
  const exemptions = variable('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/);
  if (!value || exemptions.some((entry) => isExempt(url, entry))) return undefined;
  const proxy = URL.parse(value.includes('://') ? value : `http://${value}`);
  if (proxy?.protocol === 'http:' || proxy?.protocol === 'https:') return proxy;
  // The value is not quoted, because it may hold a password.
  throw new PermanentError(`${name} must be an http or https address, such as http://proxy.example.com:3128`);
}

function variable(name: string): string {
  return (process.env[name.toLowerCase()] || process.env[name] || '').trim();
}

/** An entry of NO_PROXY is `*`, a domain, an IP address or a CIDR range. A domain or an address may have a port. */
function isExempt(url: URL, entry: string): boolean {
  if (entry === '*') return true;
  const [, pattern = entry, port] = isIP(entry) ? [] : (/^(.+):(\d+)$/.exec(entry) ?? []);
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  const host = bareHost(url.hostname);
  if (isIP(host)) return isInRange(host, pattern);
  const domain = bareHost(pattern).replace(/^\*?\./, '');
  return host === domain || host.endsWith(`.${domain}`);
}

function isInRange(host: string, pattern: string): boolean {
  const [, address = '', bits] = /^([^/]+)(?:\/(\d+))?$/.exec(bareHost(pattern)) ?? [];
  const [family, maxBits] = isIP(host) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (isIP(address) !== isIP(host) || Number(bits) > maxBits) return false;
  const range = new BlockList();
  range.addSubnet(address, Number(bits ?? maxBits), family);
  return range.check(host, family);
}

/** Removes the brackets around an IPv6 address, and the dot that may end a domain. */
function bareHost(host: string): string {
  return host.replace(/[[\]]|\.$/g, '');
}
