import type { Finding, ReadableSourceStatus } from '../../../shared/evidence/index.js';
import type { JournalEntry } from '../../../shared/feed/index.js';
import { button, element, table, type Child } from './dom.js';

export interface Actions {
  act(act: 'resume' | 'adopt', finding: Finding): void;
  showHistory(source: string, key: string): void;
}

export function findings(sources: readonly ReadableSourceStatus[], actions: Actions): Node[] {
  const total = sources.reduce((sum, { findings }) => sum + findings.open + findings.halted, 0);
  const rows = sources
    .flatMap((source) => source.findings.first)
    .map((finding) => [
      `${finding.source} ${finding.store}`,
      finding.class,
      keyLink(finding.source, finding.key, actions),
      finding.detail,
      `${finding.status}, attempts: ${finding.attempts}`,
      acts(finding, actions),
    ]);
  return titled('Findings', total, ['Store', 'Class', 'Key', 'Detail', 'Status', 'Act'], rows);
}

export function deadLetters(sources: readonly ReadableSourceStatus[], actions: Actions): Node[] {
  const total = sources.reduce((sum, { deadLetters }) => sum + deadLetters.count, 0);
  const rows = sources.flatMap(({ source, deadLetters, findings }) =>
    deadLetters.newest.map(({ version, key = '', reason, record = '', actor }) => {
      const finding = findings.first.find(
        (f) => f.store === 'table' && f.class === 'dead-lettered' && f.key === key,
      );
      return [
        `${source} v${version}`,
        keyLink(source, key, actions),
        reason,
        element('pre', '', record),
        actor,
        finding ? acts(finding, actions) : element('small', '', 'After the next reconciler run'),
      ];
    }),
  );
  return titled('Dead letters', total, ['Entry', 'Key', 'Reason', 'Record', 'Actor', 'Act'], rows);
}

export function quarantines(sources: readonly ReadableSourceStatus[]): Node[] {
  const rows = sources.flatMap(({ source, replicas }) =>
    replicas.flatMap(({ id, lastQuarantine: last }) =>
      last === undefined
        ? []
        : [
            [
              time(last.time),
              source,
              id,
              last.reason,
              last.detail,
              element('pre', '', last.message),
            ],
          ],
    ),
  );
  const headings = ['Time', 'Source', 'Replica', 'Reason', 'Detail', 'Offending message'];
  return titled('Quarantines', rows.length, headings, rows);
}

export function history(entries: readonly JournalEntry[]): HTMLElement {
  if (entries.length === 0) return element('p', '', 'The journal has no entry for that key.');
  return table(
    ['Version', 'Time', 'Change', 'Actor', 'Record'],
    entries.map(({ version, op, actor, record, ...entry }) => [
      String(version),
      time(entry.time),
      op === 'skip' ? 'withheld' : op,
      actor,
      record !== undefined && element('pre', '', JSON.stringify(record)),
    ]),
  );
}

function titled(title: string, total: number, headings: string[], rows: Child[][]): Node[] {
  if (total === 0) return [];
  const count = rows.length < total ? `${rows.length} of ${total}` : String(total);
  return [element('h2', '', `${title} `, element('small', '', count)), table(headings, rows)];
}

function keyLink(source: string, key: string, actions: Actions): Child {
  return key !== '' && button(key, () => actions.showHistory(source, key), 'link');
}

function acts(finding: Finding, actions: Actions): HTMLElement {
  const group = element(
    'span',
    '',
    finding.status === 'halted' && button('Resume', () => actions.act('resume', finding)),
    finding.store === 'table' && button('Adopt', () => actions.act('adopt', finding)),
  );
  // Buttons that look alike and act on different findings must not pass for unchanged.
  group.dataset.finding = finding.id;
  return group;
}

function time(iso: string): string {
  return `${iso.slice(0, 19).replace('T', ' ')} UTC`;
}
