/** Database URLs as providers hand them out, brought to one form: libpq's, with its lists as parameters. */
import { z } from 'zod';
import { ControlfeedError, quote } from '../base/index.js';
import { invalidSetting, optionalText, urlOf, type Settings } from '../runtime/settings.js';

export const TARGET_PARAMETER = 'target_session_attrs';
/** Says that every process reaches the same node of a cluster. */
export const ONE_WRITER = 'oneWriter';

/** `URL` cannot hold `a:5432,b:5432` where its host goes. */
const HOST_LIST = /^([^/]+\/\/(?:[^/?#]*@)?)([^/?#@]*,[^/?#@]*)(\/[^?]*)?(?:\?(.*))?$/s;
/** Nor a login with no host after it, as in Cloud SQL's `user:password@/db?host=/cloudsql/…`. */
const NO_HOST = /^([^/]+\/\/[^/?#]*@)(?=\/[^?]*\?(?:.*&)?host=[^&])/s;
const HOST_AND_PORT = /^(\[.*\]|[^:]*):?(.*)$/s;

/** The names that MySQL's clients use. */
const ALIASES = new Map([
  ['ssl-mode', 'sslmode'],
  ['ssl-ca', 'sslrootcert'],
  ['ssl-cert', 'sslcert'],
  ['ssl-key', 'sslkey'],
]);
/** Of two values libpq takes the last and `URL` the first, so either choice could be the weaker or the wrong one. */
const SINGLE = ['host', 'port', TARGET_PARAMETER, 'channel_binding', ...[...ALIASES].flat()];
/** Of libpq's, those that choose or check the server, and that the driver would pass over in silence. */
const UNSUPPORTED = ['hostaddr', 'service', 'require_auth', 'requirepeer'];
/** MySQL's words for the modes, and one of the PostgreSQL driver's. */
const MODE_ALIASES = new Map([
  ['disabled', 'disable'],
  ['preferred', 'prefer'],
  ['required', 'require'],
  ['no-verify', 'require'],
  ['verify_ca', 'verify-ca'],
  ['verify_identity', 'verify-full'],
]);

export function readDatabaseUrl(settings: Settings, name: string, schemes: string[]): URL {
  const listed = z.string().transform(moveHostList).optional();
  const url = settings.secret(name, listed.pipe(urlOf(...schemes)));
  const { searchParams: parameters } = url;
  const repeated = SINGLE.find((parameter) => new Set(parameters.getAll(parameter)).size > 1);
  if (repeated !== undefined) throw invalidSetting(name, `${repeated} has two values; give one`);
  for (const [alias, usual] of ALIASES) {
    const value = parameters.get(alias);
    if (value === null) continue;
    if (parameters.has(usual)) throw invalidSetting(name, `give ${alias} or ${usual}, not both`);
    parameters.delete(alias);
    parameters.set(usual, value);
  }
  const ignored = UNSUPPORTED.find((parameter) => parameters.has(parameter));
  if (ignored !== undefined || parameters.get('gssencmode') === 'require') {
    throw invalidSetting(name, `the parameter ${ignored ?? 'gssencmode=require'} is not supported`);
  }
  const database = parameters.get('dbname');
  if (database !== null) url.pathname = `/${database.replaceAll('%', '%25')}`;
  const fillIn = (parameter: string): void => {
    if (!isPostgres(url)) return;
    const value = settings.get(`PG${parameter.toUpperCase()}`, optionalText);
    if (value !== undefined && !parameters.has(parameter)) parameters.set(parameter, value);
  };
  // A URL that names a certificate is verified, whatever the machine's default.
  if (!parameters.has('sslrootcert') && !parameters.has('sslcert')) fillIn('sslmode');
  const mode = MODE_ALIASES.get(parameters.get('sslmode')?.toLowerCase() ?? '');
  if (mode !== undefined) parameters.set('sslmode', mode);
  // An authority that is set for the whole machine is no reason to refuse a URL that uses none.
  if (parameters.get('sslmode') !== 'disable') fillIn('sslrootcert');
  return url;
}

function isPostgres(url: URL): boolean {
  return url.protocol.startsWith('postgres');
}

function moveHostList(text: string): string {
  const [, start = '', list, path = '', query = ''] = HOST_LIST.exec(text) ?? [];
  if (list === undefined) return text.replace(NO_HOST, '$1hosts');
  const hosts = list.split(',').map((host) => HOST_AND_PORT.exec(host) ?? []);
  const each = (part: number): string => hosts.map((host) => host[part]).join();
  return `${start}hosts${path}?host=${each(1)}&port=${each(2)}&${query}`;
}

/** A URL for each host, in the order given. */
export function hostsOf(url: URL): URL[] {
  const given = url.searchParams.get('host') ?? '';
  const names = given.split(',');
  // A single one is usually a socket's folder, which only PostgreSQL's driver can dial.
  if (given === '' || (names.length === 1 && !isPostgres(url))) return [url];
  const ports = (url.searchParams.get('port') ?? url.port).split(',');
  if (ports.length !== 1 && ports.length !== names.length) {
    throw invalidSetting('port', `give one, or one for each of the ${names.length} hosts`);
  }
  return names.map((name, at) => {
    const address = `${url.protocol}//${inAuthority(name)}:${ports[at] ?? ports[0] ?? ''}`;
    if (name === '' || !URL.canParse(address)) {
      throw invalidSetting(`host ${at + 1}`, 'expected a name or an address, and perhaps a port');
    }
    const { hostname, port } = new URL(address);
    const one = Object.assign(new URL(url), { hostname, port });
    for (const parameter of ['host', 'port']) one.searchParams.delete(parameter);
    return one;
  });
}

/** A socket's folder is written percent-encoded there, and an IPv6 address in brackets. */
function inAuthority(host: string): string {
  if (host.startsWith('/')) return encodeURIComponent(host);
  return host.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
}

/** The value of a parameter that takes one of a few words. */
export function wordIn<Word extends string>(
  url: URL,
  parameter: string,
  words: readonly Word[],
): Word | undefined {
  const given = url.searchParams.get(parameter);
  const word = words.find((one) => one === given);
  if (given === null || word !== undefined) return word;
  const message = `${parameter} is ${quote(given)}; expected one of ${words.join(', ')}`;
  throw new ControlfeedError('INVALID_SETTING', message);
}
