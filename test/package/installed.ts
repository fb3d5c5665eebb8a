import { cp, readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { deltaRs } from '../lake/delta-rs.js';
import { TestDatabase } from '../support/databases.js';
import { eventually } from '../support/wait.js';
import { BUILD_TIMEOUT_MS, MANIFEST, type Folder } from './folder.js';

export const PROGRAM_NEEDS = ['fastify', 'mysql2'];

const PAGE = 'services/console/page/';
const SUBPATHS = Object.keys(MANIFEST.exports)
  .filter((subpath) => subpath !== './package.json')
  .map((subpath) => join('controlfeed', subpath));

/** What the compiler makes of each of the repository's files, if that is published. */
function publishedFrom(file: string) {
  if (['LICENSE', 'README.md', 'CONTRIBUTING.md', 'package.json'].includes(file)) return [file];
  if (/^(docs|deploy|examples)\//.test(file)) return [file];
  // The rest of the page is bundled into these.
  if (file.startsWith(PAGE))
    return /page\/(index\.html|style\.css|main\.tsx)$/.test(file)
      ? [`dist/${file.replace('.tsx', '.js')}`]
      : [];
  if (!/^(cli|services|shared)\//.test(file) || /(\.test\.ts|tsconfig\.json)$/.test(file))
    return [];
  if (!file.endsWith('.ts')) return [`dist/${file}`];
  return ['.js', '.js.map', '.d.ts'].map((suffix) => `dist/${file.replace(/\.ts$/, suffix)}`);
}

/** What must hold in a project that has installed the package, however it got there. */
export function testInstalled(project: Folder, repositoryFiles: () => string[]) {
  test('the package is the build of every source, and holds nothing else', async () => {
    const root = project.at('node_modules/controlfeed');
    const files = (await readdir(root, { recursive: true, withFileTypes: true }))
      .filter((entry) => !entry.isDirectory())
      .map((entry) => relative(root, join(entry.parentPath, entry.name)))
      .filter((file) => !file.startsWith('node_modules/'));
    expect(files.sort()).toEqual(repositoryFiles().flatMap(publishedFrom).sort());
  });

  test('`npx controlfeed up` takes a write to a replica, the console and the lake', async () => {
    expect(await project.run('npx controlfeed --version')).toEqual({
      stdout: `${MANIFEST.version}\n`,
      stderr: '',
    });
    const { env, service, stop } = await project.up('npx controlfeed up');
    const gateway = service('SUBSCRIBER');
    expect(await gateway.admit('NVDA')).toBe('UNKNOWN_SECURITY');
    await service('REFERENCE_DATA').putStock('NVDA', 'Nvidia');
    await gateway.ok('GET', '/replica/security/NVDA?sync=true');
    expect(await gateway.admit('NVDA')).toBe('ACCEPTED');

    const page = await service('CONSOLE').get('/');
    expect(page.headers['content-type']).toContain('text/html');
    const assets = [...page.text.matchAll(/(?:src|href)="\/?([^"]+\.(?:js|css))"/g)];
    expect(assets.length).toBeGreaterThan(1);
    for (const [, path] of assets) await service('CONSOLE').ok('GET', `/${path}`);

    const table = deltaRs(env);
    await eventually(async () => {
      const tickers = await table.withTable(
        'result = table.to_pyarrow_table()["ticker"].to_pylist()',
      );
      expect(tickers).toContain('NVDA');
    });

    await stop();
    await expect(gateway.get('/healthz')).rejects.toThrow('ECONNREFUSED');
  });

  test('only the listed subpaths can be imported, and their types need no driver', async () => {
    await project.write('all.ts', SUBPATHS.map((name) => `import '${name}';\n`).join(''));
    const flags = '--ignoreConfig --listFilesOnly --module nodenext --types node';
    const { stdout } = await project.run(`npx tsc ${flags} all.ts`);
    for (const { types } of Object.values<any>(MANIFEST.exports).filter((entry) => entry.types)) {
      expect(stdout).toContain(join('node_modules/controlfeed', types));
    }
    expect(stdout).not.toMatch(
      /node_modules\/(nats|prom-client|mysql2|pg|@types\/pg|@aws-sdk|knex|kysely|drizzle-orm|postgres)\//,
    );

    await expect(
      project.run(`node -e 'import("controlfeed/dist/shared/feed/index.js")'`),
    ).rejects.toThrow('ERR_PACKAGE_PATH_NOT_EXPORTED');
  });

  test(
    'a strict program that imports every subpath compiles, and runs',
    async () => {
      await cp('test/package/program', project.at('program'), { recursive: true });
      await project.run('cd program && for file in *.txt; do mv "$file" "${file%.txt}"; done');
      const text =
        (await project.read('program/main.ts')) + (await project.read('program/feed.ts'));
      for (const name of SUBPATHS) expect(text).toContain(`from '${name}'`);
      await project.run('npx tsc -p program --skipLibCheck false');
      await project.run('npx tsc -p program --noEmit --module preserve --moduleResolution bundler');

      const { env } = await project.up('npx controlfeed up');
      const { stdout } = await project.run('node program/dist/main.js', {
        ...env,
        DESK_LIMITS_DATABASE_URL: (await TestDatabase.create('postgres')).url,
        MARIADB_URL: (await TestDatabase.create('mariadb')).url,
      });
      const onEachDatabase = {
        put: { deskId: 1, ticker: 'IBM', maxQuantity: 5, venues: ['XNYS'] },
        appended: 7,
        deleted: true,
        events: ['put 1|IBM', 'put 2|GS', 'delete 1|IBM'],
        edit: 'TypeError',
        pool: 'NOT_IN_TRANSACTION',
        invalid: 'INVALID_INPUT',
        closed: 'REPLICA_NOT_READY',
      };
      expect(JSON.parse(stdout)).toEqual({
        builtIn: 'IBM',
        faked: 7,
        postgres: onEachDatabase,
        mariadb: onEachDatabase,
      });
    },
    BUILD_TIMEOUT_MS,
  );
}
