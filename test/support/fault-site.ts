import type { Env } from './command.js';
import type { DatabaseKind } from './databases.js';
import { Site, type SiteOptions } from './site.js';

/** A site of real processes. */
export function faultSite(kind: DatabaseKind, options: SiteOptions = {}) {
  return Site.create(kind, { ...options, processes: true });
}

export async function startFaultSite(kind: DatabaseKind, options?: SiteOptions, gatewayEnv?: Env) {
  return (await faultSite(kind, options)).startAll(gatewayEnv);
}
