import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { projectFiles } from './files.js';

const SOURCES = projectFiles().filter((file) =>
  /^(cli|services|shared)\/.*(?<!\.test)\.tsx?$/.test(file),
);
const MAX_FILES_IN_A_FOLDER = 20;

const USERS = /^shared\/(traderx|sources)\//;
const ENGINE = /^(shared|services\/reconciler|services\/control-feed-subscriber(?!\/gateway))\//;

test('no folder has grown past one job', () => {
  const folders = SOURCES.map(dirname);
  const isFull = (folder: string) =>
    folders.filter((one) => one === folder).length > MAX_FILES_IN_A_FOLDER;
  expect([...new Set(folders)].filter(isFull)).toEqual([]);
});

test('no import, even of a type, leads back to its own file', () => {
  const importsOf = (file: string) =>
    ts
      .preProcessFile(readFileSync(file, 'utf8'))
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, '.ts')))
      .map((path) => (SOURCES.includes(`${path}x`) ? `${path}x` : path));
  const cycles: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, path: string[]) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(' → '));
    else if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...path, file]);
    done.add(file);
  };
  for (const file of SOURCES) visit(file, []);
  expect(cycles).toEqual([]);
});

function errorsWithoutUsers(roots: string[]) {
  const { config } = ts.readConfigFile('tsconfig.json', (path) => ts.sys.readFile(path));
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, '.');
  const deleted = new Set(SOURCES.filter((file) => USERS.test(file)).map((file) => resolve(file)));
  const host = ts.createCompilerHost(options);
  host.fileExists = (path) => !deleted.has(resolve(path)) && ts.sys.fileExists(path);
  return ts
    .getPreEmitDiagnostics(ts.createProgram(roots, options, host))
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
}

test(
  'the engine compiles with TraderX and the built-in sources deleted',
  { timeout: 180_000 },
  () => {
    expect(
      errorsWithoutUsers(SOURCES.filter((file) => ENGINE.test(file) && !USERS.test(file))),
    ).toEqual([]);
    expect(errorsWithoutUsers(['cli/definitions.ts'])).toContainEqual(
      expect.stringContaining("Cannot find module '../shared/sources/index.js'"),
    );
  },
);
