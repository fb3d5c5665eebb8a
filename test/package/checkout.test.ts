import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BUILD_TIMEOUT_MS, buildsIn, Folder, MANIFEST, samplesIn } from './folder.js';

const clone = await Folder.create();
const VERSION = { stdout: `${MANIFEST.version}\n`, stderr: '' };

// One test, since each step needs the last one's install or build, and those are slow.
test(
  'a fresh clone installs and builds once, and its commands print only their own output',
  async () => {
    await clone.copyWorkingTree();
    const first = await clone.up('npm start', { NODE_ENV: 'production' });
    expect(first.output.stderr.match(/running npm ci/g)).toHaveLength(1);
    expect(buildsIn(first.output)).toBe(1);
    expect(first.output.stdout).not.toMatch(/prepare|tsc|packages/);

    // Not even a source file that is half edited comes between an operator and a halt.
    const source = await clone.read('cli/serve.ts');
    await clone.write('cli/serve.ts', `${source}half(`);
    await clone.run('npx controlfeed halt IBM --operator test', first.env);
    expect(await first.service('SUBSCRIBER').admit('IBM')).toBe('SECURITY_DISABLED');
    await clone.write('cli/serve.ts', source);

    expect(await clone.run('npx controlfeed --version')).toEqual(VERSION);
    const { stdout, stderr } = await clone.run('npx controlfeed status --json', first.env);
    expect([JSON.parse(stdout).sources.length, stderr]).toEqual([3, '']);
    await first.stop();

    // In a checkout, the examples find the package by its own name.
    const startWithExample = (await samplesIn('docs/guides/add-a-feed.md', 'sh')).at(-2);
    const second = await clone.up(startWithExample!);
    expect(buildsIn(second.output)).toBe(0);
    expect(second.output.stderr).not.toContain('running npm');
    expect(await second.service('SUBSCRIBER').replica('limits')).toMatchObject({ state: 'live' });
    await second.stop();

    expect(buildsIn(await clone.run('npm ci --omit=dev'))).toBe(0);
    expect(existsSync(clone.at('node_modules/typescript'))).toBe(false);
    expect(await clone.run('npx controlfeed --version')).toEqual(VERSION);
  },
  BUILD_TIMEOUT_MS,
);
