import { RunchartError } from '../../../machines/errors.ts';

/** Connection parameters under libpq's names, such as `host` and `sslmode`. Several hosts or ports are joined by commas. */
export type Params = Record<string, string | undefined>;

/** A message never quotes the URL, because any part of a malformed one may be a piece of the password. */
export function invalidSetting(problem: string): RunchartError {
  return new RunchartError('invalid-input', `The database URL cannot be used: ${problem}`);
}

const encodingHint = 'In a user name or password, percent-encode / as %2F, @ as %40, & as %26 and % as %25';
/** In these parameters a `+` stays a plus, as in libpq. In the others it is a space, as URL builders write one. */
const keepsPlus = /^(user|password|dbname|host|passfile|ssl\w+)$/;

/**
 * Reads `postgres://[user[:password]@][host[:port][,...]][/dbname][?name=value&...]`. The standard `URL` class cannot,
 * since libpq allows several hosts, a user without a host, and `#` or `?` in a password.
 */
export function parseUrl(url: string): Params {
  const parts = /^postgres(?:ql)?:\/\/(?:([^@/]*(?:@[^@/?]*)*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s.exec(url.trim());
  if (!parts) throw invalidSetting('it must start with postgres:// or postgresql://');
  const [, credentials = '', hostList = '', dbname = '', query = ''] = parts;
  if (dbname.includes('@')) throw invalidSetting(`it has an @ after the / that ends the host. ${encodingHint}`);

  const [user = '', ...password] = credentials.split(':');
  const hosts = hostList.split(',').map(parseHost);
  const params = {
    user: decode(user, 'user name'),
    password: decode(password.join(':'), 'password'),
    host: hosts.map(({ host }) => host).join(),
    port: hosts.some(({ port }) => port) ? hosts.map(({ port }) => port).join() : '',
    dbname: decode(dbname, 'database name'),
    ...Object.fromEntries(query.split('&').filter(Boolean).map(parseParameter)),
  };
  return Object.fromEntries(Object.entries(params).filter(([, value]) => value !== ''));
}

function parseHost(text: string): { host: string; port: string } {
  const [, ipv6, name, port = ''] = /^(?:\[([^\]]+)\]|([^:[\]&=#\s]*))(?::([^:]*))?$/.exec(text) ?? [];
  const host = ipv6 ?? name;
  if (host === undefined)
    throw invalidSetting(`its host is malformed. An IPv6 address needs [brackets]. ${encodingHint}`);
  if (!/^\d*$/.test(port)) throw invalidSetting(`its port is not a number. ${encodingHint}`);
  return { host: decode(host, 'host'), port };
}

function parseParameter(text: string, index: number): [string, string] {
  const [, name, value = ''] = /^([\w.-]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw invalidSetting(`parameter ${index + 1} after the ? is not name=value. ${encodingHint}`);
  // This is what becomes of a password that holds a / and then a ?.
  if (value.includes('@') && !keepsPlus.test(name) && !/^(options|application_name)$/.test(name)) {
    throw invalidSetting(`parameter ${index + 1} after the ? contains an @. ${encodingHint}`);
  }
  return [name, decode(keepsPlus.test(name) ? value : value.replaceAll('+', ' '), `parameter ${index + 1}`)];
}

function decode(text: string, part: string): string {
  // A NUL would end the value in the protocol's first message, and begin another parameter.
  if (/%00|\0/.test(text)) throw invalidSetting(`its ${part} contains a NUL`);
  try {
    return decodeURIComponent(text);
  } catch {
    throw invalidSetting(`its ${part} has a % that does not begin an escape of UTF-8. Percent-encode % as %25`);
  }
}
