// Bundles the console's page with its two libraries, so that it asks no other host for anything.
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';

const PAGE = 'services/console/page';
const LIBRARIES = ['preact', 'uplot'];

const licences = LIBRARIES.map(
  (name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`,
);

await build({
  entryPoints: ['main.tsx', 'style.css', 'index.html'].map((file) => `${PAGE}/${file}`),
  outdir: `dist/${PAGE}`,
  loader: { '.html': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  banner: { js: `/*!\n${licences.join('\n')}*/` },
});
