import { isIPv4 } from 'node:net';

/** Takes an IPv6 address with or without its brackets. */
export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}
