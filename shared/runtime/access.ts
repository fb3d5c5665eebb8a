import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { z } from 'zod';
import { ControlfeedError, quote } from '../base/index.js';
import { followSecret } from './follow-secret.js';
import type { Host } from './host.js';
import { isLoopback } from './loopback.js';
import { allowsAnonymous, invalidSetting, listOf, urlOf, type Settings } from './settings.js';

const ROLES = ['read', 'write', 'reconciler', 'operator'] as const;
export type Role = (typeof ROLES)[number];

const GRANTS: Readonly<Record<Role, readonly Role[]>> = {
  read: ['read'],
  write: ['read', 'write'],
  reconciler: ['read', 'reconciler'],
  operator: ROLES,
};

export const callerSchema = z.object({
  name: z.string().describe('Of the token, or `anonymous`'),
  role: z.enum(ROLES),
});
export type Caller = Readonly<z.infer<typeof callerSchema>>;

interface Token extends Caller {
  /** Digests have one length, so comparing them takes the same time whatever was sent. */
  readonly secretDigest: Buffer;
}

export interface AccessSettings {
  /** As they are now. Once there are some, there are never none. */
  readonly tokens: () => readonly Token[];
  readonly anonymousRole: Role | undefined;
  readonly allowedOrigins: readonly string[];
}

const role = z.enum(ROLES, { error: `expected a role: ${ROLES.join(', ')}` });

const token = z
  .string()
  .transform((text) => /^(?<name>[^:]+):(?<role>[^:]+):(?<secret>[!-~]+)$/.exec(text)?.groups)
  .pipe(
    z.object(
      { name: z.string(), role, secret: z.string() },
      { error: 'expected name:role:secret, the secret in ASCII with no spaces' },
    ),
  )
  .transform(({ name, role, secret }): Token => ({ name, role, secretDigest: digest(secret) }));

const tokenList = z
  .string()
  // A token that someone has commented out would otherwise live on, under a name that starts with #.
  .transform((text) => text.replace(/^[ \t]*#.*/gm, ''))
  .refine(
    (text) => /[^\s,]/.test(text),
    'expected at least one item; a line that starts with # is a comment',
  )
  .pipe(listOf(token))
  .refine(
    (tokens) =>
      new Set(tokens.map(({ secretDigest }) => secretDigest.toString('hex'))).size ===
      tokens.length,
    'two tokens have the same secret',
  );

const origin = z.union([z.literal('*'), urlOf('http', 'https').transform((url) => url.origin)], {
  error: 'expected an origin such as https://app.example.com, or *',
});

/** With the tokens as they are at the call. */
export function readAccessSettings(settings: Settings): AccessSettings {
  const tokens = settings.secret('AUTH_TOKENS', tokenList.default([]), allowsAnonymous(settings));
  return withTokens(() => tokens, settings);
}

function withTokens(tokens: AccessSettings['tokens'], settings: Settings): AccessSettings {
  return {
    tokens,
    anonymousRole: settings.get('AUTH_ANONYMOUS_ROLE', role.optional()),
    allowedOrigins: settings.get('CORS_ALLOWED_ORIGINS', listOf(origin).default([])),
  };
}

/** It may start a loop before it throws, so the caller must then stop the host. */
export function followAccessSettings(host: Host, listensOn: string): AccessSettings {
  const { settings } = host;
  const tokens = followSecret(
    host,
    'AUTH_TOKENS',
    tokenList.default([]),
    allowsAnonymous(settings),
  );
  const access = withTokens(tokens, settings);
  if (isOpen(access) && !isLoopback(listensOn)) {
    throw invalidSetting(
      'HOST',
      'a service with no access rules listens on loopback only; set AUTH_TOKENS or AUTH_ANONYMOUS_ROLE',
    );
  }
  return access;
}

function digest(secret: string): Buffer {
  return hash('sha256', secret, 'buffer');
}

export function isOpen(access: AccessSettings): boolean {
  return access.tokens().length === 0 && access.anonymousRole === undefined;
}

export function allowsOrigin(access: AccessSettings, origin: string): boolean {
  return access.allowedOrigins.includes(origin) || access.allowedOrigins.includes('*');
}

/**
 * An open service trusts whoever can reach loopback, and a web page in a local browser can: directly,
 * which shows in `Origin`, or through a name that it rebinds to 127.0.0.1, which shows in `Host`.
 */
export function refuseForeignPages(access: AccessSettings, headers: IncomingHttpHeaders): void {
  if (!isOpen(access)) return;
  const { host = 'localhost' } = headers;
  if (!isLoopback(host.replace(/:\d*$/, '').toLowerCase())) {
    const message = `the Host ${quote(host)} is not loopback; set AUTH_TOKENS to serve other names`;
    throw new ControlfeedError('FORBIDDEN', message);
  }
  refuseForeignOrigin(access, headers);
}

function refuseForeignOrigin(access: AccessSettings, { host, origin }: IncomingHttpHeaders): void {
  if (origin === undefined || allowsOrigin(access, origin)) return;
  if (URL.canParse(origin) && new URL(origin).host === host) return;
  const message = `the Origin ${quote(origin)} is not in CORS_ALLOWED_ORIGINS`;
  throw new ControlfeedError('FORBIDDEN', message);
}

/** Says who is calling, or throws if they may not do what needs this role. */
export function authorise(
  access: AccessSettings,
  needed: Role,
  secret: string | undefined,
  headers: IncomingHttpHeaders,
): Caller {
  if (isOpen(access)) return { name: 'anonymous', role: 'operator' };

  if (secret === undefined) {
    const { anonymousRole } = access;
    if (anonymousRole === undefined || !GRANTS[anonymousRole].includes(needed)) {
      const message = `this needs a token with the ${needed} role, as Authorization: Bearer`;
      throw new ControlfeedError('UNAUTHENTICATED', message);
    }
    // CORS hides the answer from a foreign page, but a form post would still have been carried out.
    if (needed !== 'read') refuseForeignOrigin(access, headers);
    return { name: 'anonymous', role: anonymousRole };
  }

  const sent = digest(secret);
  const [caller] = access.tokens().filter((known) => timingSafeEqual(known.secretDigest, sent));
  if (caller === undefined) throw new ControlfeedError('UNAUTHENTICATED', 'the token is not known');
  if (!GRANTS[caller.role].includes(needed)) {
    const message = `this needs the ${needed} role, and the token ${caller.name} has ${caller.role}`;
    throw new ControlfeedError('FORBIDDEN', message);
  }
  return { name: caller.name, role: caller.role };
}
