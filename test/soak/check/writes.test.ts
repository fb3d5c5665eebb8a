import { beforeEach, describe, expect, it } from 'vitest';
import { Story } from './story.js';

let story: Story;
beforeEach(() => void (story = new Story()));

describe('a history passes with', () => {
  it('overlapping writes in the order opposite to their starts', () => {
    story.journal(story.write([2, 3]), story.write([1, 4]));
    expect(story.broken).toEqual([]);
  });

  it('different keys in any order', () => {
    story.journal(story.write([3, 4], { key: 'KO' }), story.write([1, 2]));
    expect(story.broken).toEqual([]);
  });

  it('unknown writes that commit much later, or never', () => {
    story.write([1, 2], { outcome: 'unknown' });
    story.journal(story.write([8, 9]), story.write([1, 2], { outcome: 'unknown' }));
    expect(story.broken).toEqual([]);
  });

  it('nameless deletes that fit their entries in only one way', () => {
    const long = story.delete([2, 20]);
    const short = story.delete([3, 4]);
    const unknown = story.delete([1, 2], { outcome: 'unknown' });
    const [first, second, third] = [
      story.write([0, 1]),
      story.write([5, 6]),
      story.write([30, 31]),
    ];
    story.journal(first, short, second, long, third, unknown);
    expect(story.broken).toEqual([]);
  });

  it('a control that was in force already, and so has no entry', () => {
    story.journal(story.halt([1, 2], true), story.halt([5, 6], false));
    story.halt([3, 4], true);
    expect(story.broken).toEqual([]);
  });
});

describe('the checker catches', () => {
  it('a lost put', () => {
    story.write([1, 2]);
    expect(story.broken).toEqual(['lost']);
  });

  it('a lost delete', () => {
    story.journal(story.write([1, 2]), story.delete([3, 4]), story.write([5, 6]));
    story.delete([7, 8]);
    expect(story.broken).toEqual(['lost']);
  });

  it('a lost halt, though the same halt was in force before and after', () => {
    story.journal(story.halt([1, 2], true), story.halt([3, 4], false), story.halt([7, 8], true));
    story.halt([5, 6], true);
    expect(story.broken).toEqual(['lost']);
  });

  it('a write whose content changed on the way', () => {
    const write = story.write([1, 2]);
    story.journal({ ...write, record: { ...write.record, ticker: 'KO' } });
    expect(story.broken).toEqual(['unexplained', 'lost']);
  });

  it('a put that was journalled twice', () => {
    const write = story.write([1, 2]);
    story.journal(write, write);
    expect(story.broken).toEqual(['duplicated']);
  });

  it('a nameless delete that was journalled twice', () => {
    const deletion = story.delete([3, 4]);
    story.delete([3, 4], { outcome: 'absent' });
    story.journal(story.write([1, 2]), deletion, deletion);
    expect(story.broken).toEqual(['unexplained']);
  });

  it('writes to a key against real time, even with a long write between them', () => {
    story.journal(story.write([3, 4]), story.write([0, 9]), story.write([1, 2]));
    expect(story.broken).toEqual(['reordered']);
  });

  it.each([
    ['before', [1, 2]],
    ['after', [7, 8]],
  ] as const)('a nameless delete that ran %s the puts around its entry', (_, [start, end]) => {
    story.journal(story.write([3, 4]), story.delete([start, end]), story.write([5, 6]));
    expect(story.broken).toEqual(['unexplained', 'lost']);
  });

  it('a put and a delete that were rolled back', () => {
    const details = { via: 'sql', outcome: 'rolled-back' } as const;
    story.journal(story.write([1, 2], details), story.delete([3, 4], details));
    expect(story.broken).toEqual(['rolled-back', 'rolled-back']);
  });

  it('an entry that nobody wrote, unless it is a seed', () => {
    story.journal(new Story().write([1, 2]));
    expect(story.broken).toEqual(['unexplained']);
    story.history.stored.security.seeded = 1;
    expect(story.broken).toEqual([]);
  });

  it('a hash that does not link', () => {
    story.journal(story.write([1, 2]));
    story.history.stored.security.journal[0]!.hash = 'f'.repeat(64);
    expect(story.broken).toEqual(['broken-journal']);
  });

  it('a hole in the versions, though the hashes link', () => {
    const { journal } = story.history.stored.security;
    story.journal(story.write([1, 2]));
    journal.push(journal[0]!);
    story.journal(story.write([3, 4]));
    journal.splice(1, 1);
    expect(story.broken).toEqual(['broken-journal']);
  });

  it('a business table with a wrong, a missing and an extra row', () => {
    story.journal(story.write([1, 2]), story.write([3, 4], { key: 'KO' }));
    story.history.stored.security.table = {
      IBM: { ticker: 'IBM', companyName: 'edited' },
      GE: { ticker: 'GE', companyName: 'extra' },
    };
    expect(story.broken).toEqual(['table-differs', 'table-differs', 'table-differs']);
  });
});
