import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCommand, scratchFile } from '../../support/command.js';
import { promtool } from './prometheus.js';
import { RULES, RULES_PATH } from './shipped.js';

const DOCS = new URL('../../../docs/', import.meta.url);
const RUNBOOKS = readFileSync(new URL('runbooks.md', DOCS), 'utf8');
const SECTIONS = RUNBOOKS.split(/^## /m).filter((section) => section.startsWith('Controlfeed'));

test('every alert links to its runbook, and every runbook has its alert', () => {
  expect(SECTIONS.map((section) => section.split('\n')[0])).toEqual(
    RULES.map(({ alert }) => alert),
  );
  for (const { alert, annotations } of RULES) {
    expect(annotations).toEqual({
      summary: expect.any(String),
      description: expect.any(String),
      runbook: `docs/runbooks.md#${alert.toLowerCase()}`,
    });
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

test("the table gives each alert's severity", () => {
  const rows = [...RUNBOOKS.matchAll(/^\| \[(\w+)\]\(#(\w+)\) +\| (warning|critical) /gm)];
  expect(rows.map((row) => row.slice(1))).toEqual(
    RULES.map(({ alert, labels }) => [alert, alert.toLowerCase(), labels.severity]),
  );
});

test('promtool accepts the example configuration', async () => {
  const example = /```yaml\n([^`]+)```/.exec(RUNBOOKS)![1]!;
  const file = await scratchFile(example.replace('alerts.yaml', RULES_PATH));
  expect(await promtool('check', 'config', file)).toContain(`${RULES.length} rules found`);
});

test('every link leads to a heading', () => {
  for (const [link, file, anchor] of RUNBOOKS.matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)) {
    const page = new URL(file || 'runbooks.md', DOCS);
    expect(existsSync(page), link).toBe(true);
    const headings = readFileSync(page, 'utf8').match(/(?<=^#+ ).*/gm) ?? [];
    const anchors = headings.map((text) =>
      text
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
    expect(['', ...anchors], link).toContain(anchor);
  }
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
