import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { App } from '../../../shared/runtime/http.js';
import { PACKAGE_ROOT } from '../../../shared/runtime/version.js';

const BUILT = join(PACKAGE_ROOT, 'dist/services/console/page');
const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/page/style.css', 'style.css', 'text/css'],
  ['/page/main.js', 'main.js', 'text/javascript'],
] as const;
/** Nothing from another host, no inline script, and no way to turn a string into markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** The page holds no data, so it needs no token: it is where one is typed in. */
export async function addPageRoutes(app: App): Promise<void> {
  for (const [path, file, type] of FILES) {
    const content = await readFile(join(BUILT, file));
    app.get(path, { config: { role: 'anyone' }, schema: { hide: true } }, (_, reply) =>
      reply
        .type(`${type}; charset=utf-8`)
        .headers({ 'content-security-policy': POLICY, 'cache-control': 'no-cache' })
        .send(content),
    );
  }
}
