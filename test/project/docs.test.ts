import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { projectFiles } from './files.js';

const FILES = projectFiles().filter((file) => !/^test\/(reference|compatibility)\//.test(file));
const PAGES = FILES.filter((file) => file.endsWith('.md'));
/** So that the manual can be read in an hour. What is looked up goes in the reference. */
const MAX_MANUAL_WORDS = 14_000;

const proseOf = (page: string) => readFileSync(page, 'utf8').replace(/^ *```[^]*?```$/gm, '');

function anchorsOf(page: string) {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm) ?? [];
  return [
    ...headings.map((text) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    ),
    ...(proseOf(page).match(/(?<=<a id=")[^"]+/g) ?? []),
  ];
}

function isAlive(from: string, link: string) {
  const [path, anchor] = link.split('#');
  const file = path === '' ? from : join(dirname(from), path!);
  return existsSync(file) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

const linksIn = (page: string) =>
  (proseOf(page).match(/(?<=\]\()[^)]+/g) ?? []).filter((link) => !/^https?:/.test(link));

test('every link leads to a file, and to its heading', () => {
  const links = PAGES.flatMap((page) => linksIn(page).map((link) => [page, link] as const));
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(([page, link]) => !isAlive(page, link))).toEqual([]);
});

test('every page that the code and the chart name exists, and every file that a page names', () => {
  const mentions = FILES.filter((file) => !file.endsWith('.png')).flatMap((file) => {
    const pattern = file.endsWith('.md')
      ? /(?<=`)(cli|services|shared|test|scripts)\/[\w/.-]+(?=`)/g
      : /\bdocs\/[\w/-]+\.md(#[\w-]+)?/g;
    return (readFileSync(file, 'utf8').match(pattern) ?? []).map((path) => [file, path] as const);
  });
  expect(mentions.length).toBeGreaterThan(40);
  expect(mentions.filter(([, path]) => !isAlive('README.md', path))).toEqual([]);
});

test('every page can be reached from the README', () => {
  const reached = new Set(['README.md']);
  for (const page of reached) {
    for (const link of linksIn(page)) {
      const file = join(dirname(page), link.replace(/#.*/, ''));
      if (PAGES.includes(file)) reached.add(file);
    }
  }
  expect(PAGES.filter((page) => !reached.has(page))).toEqual([]);
});

test('the manual stays short', () => {
  const manual = PAGES.filter((page) => /^docs\/(?!reference|runbooks)/.test(page));
  const words = manual.flatMap((page) => readFileSync(page, 'utf8').match(/\S+/g) ?? []);
  expect(words.length).toBeLessThan(MAX_MANUAL_WORDS);
});
