import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCommand, scratchFile } from '../../support/command.js';
import { promtool } from './prometheus.js';
import { RULES, RULES_PATH } from './shipped.js';

const DOCS = new URL('../../../docs/', import.meta.url);
const read = (page: string) => readFileSync(new URL(page, DOCS), 'utf8');
const pageOf = (alert: string) =>
  `runbooks/${alert
    .replace('Controlfeed', '')
    .replace(/\B[A-Z]/g, '-$&')
    .toLowerCase()}.md`;
const PAGES = readdirSync(new URL('runbooks', DOCS)).map((name) => read(`runbooks/${name}`));
const RUNBOOKS = PAGES.join('\n');
const SECTIONS = PAGES.filter((page) => page.startsWith('# Controlfeed'));

test('every alert links to its runbook, and every runbook has its alert', () => {
  expect(SECTIONS.map((section) => section.split(/\s/)[1]).sort()).toEqual(
    RULES.map(({ alert }) => alert).sort(),
  );
  for (const { alert, annotations } of RULES) {
    expect(annotations).toEqual({
      summary: expect.any(String),
      description: expect.any(String),
      runbook: `docs/${pageOf(alert)}`,
    });
    expect(read(pageOf(alert))).toMatch(`# ${alert}\n`);
  }
  for (const section of SECTIONS) {
    expect(section.match(/(?<=^\*\*)\w+(?=\.\*\*)/gm), section).toEqual([
      'Meaning',
      'Impact',
      'Diagnosis',
      'Mitigation',
    ]);
  }
});

test("the table gives each alert's severity, under the anchor that the rules of 0.1.0 link to", () => {
  const row = /^\| <a id="(\w+)"><\/a>\[(\w+)\]\((.*?)\) +\| (warning|critical) /gm;
  expect([...read('runbooks.md').matchAll(row)].map((cells) => cells.slice(1))).toEqual(
    RULES.map(({ alert, labels }) => [alert.toLowerCase(), alert, pageOf(alert), labels.severity]),
  );
});

test('promtool accepts the example configuration', async () => {
  const example = /```yaml\n([^`]+)```/.exec(RUNBOOKS)![1]!;
  const file = await scratchFile(example.replace('alerts.yaml', RULES_PATH));
  expect(await promtool('check', 'config', file)).toContain(`${RULES.length} rules found`);
});

test('every command and flag in the runbooks and the annotations exists', async () => {
  const text = RUNBOOKS + RULES.flatMap(({ annotations }) => Object.values(annotations)).join('\n');
  const flagsByCommand = new Map<string, string[]>();
  for (const [, line] of text.matchAll(/`controlfeed ([^`]+)`/g)) {
    // Arguments are written in capitals.
    const command = /^[a-z]+( [a-z]+)*/.exec(line!)![0];
    flagsByCommand.set(command, [
      ...(flagsByCommand.get(command) ?? []),
      ...(line!.match(/--[\w-]+/g) ?? []),
    ]);
  }
  expect([...flagsByCommand.keys()]).toContain('doctor');

  for (const [command, flags] of flagsByCommand) {
    // An unknown command with --help gives the help of the whole program.
    const { stdout } = await runCommand([...command.split(' '), '--help']);
    expect(stdout).toContain(`Usage: controlfeed ${command} `);
    expect(stdout.match(/--[\w-]+/g), command).toEqual(expect.arrayContaining(flags));
  }
});
