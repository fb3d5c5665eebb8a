// Bundles the console's page with its two libraries, so that it asks no other host for anything.
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const PAGE = 'services/console/page';
const LIBRARIES = ['preact', 'uplot'];

const licences = LIBRARIES.map(
  (name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`,
);

// A console that is running has read its page already.
rmSync(`dist/${PAGE}`, { recursive: true, force: true });
await build({
  entryPoints: ['main.tsx', 'style.css', 'index.html'].map((file) => `${PAGE}/${file}`),
  outdir: `dist/${PAGE}`,
  loader: { '.html': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  banner: { js: `/*!\n${licences.join('\n')}*/` },
});
