import { beforeEach, describe, expect, it } from 'vitest';
import { Story } from './story.js';

let story: Story;

/** IBM is put at version 1, renamed at 2, deleted at 3 and put again at 4. KO is put at 5. */
beforeEach(() => {
  story = new Story();
  story.journal(
    story.write([100, 110]),
    story.write([200, 210]),
    story.delete([300, 310]),
    story.write([400, 410]),
    story.write([500, 510], { key: 'KO' }),
  );
});

describe('a record', () => {
  it('may be old, up to the staleness bound and no further', () => {
    story.read([15_210, 15_300], 1);
    expect(story.broken).toEqual([]);
    story.read([15_211, 15_300], 1);
    expect(story.broken).toEqual(['stale']);
  });

  it.each([
    ['content', { record: { ticker: 'IBM', companyName: 'write.1' } }],
    ['version', { version: 1 }],
    ['epoch', { epoch: 2 }],
    ['watermark, at which it is deleted', { watermark: 3 }],
  ])('is caught with the wrong %s', (_, damage) => {
    Object.assign(story.read([600, 601], 2).found!, damage);
    expect(story.broken).toEqual(['wrong-answer']);
  });

  it('is caught at a watermark that the journal never reached', () => {
    story.read([600, 601], 6);
    expect(story.broken).toEqual(['wrong-answer']);
  });

  it('is caught before its write was sent', () => {
    story.read([190, 199], 2);
    expect(story.broken).toEqual(['from-the-future']);
  });

  it('with sync must cover what was acknowledged before it began, for any key', () => {
    story.read([509, 520], 4, { kind: 'sync' });
    expect(story.broken).toEqual([]);
    story.read([511, 520], 4, { kind: 'sync' });
    expect(story.broken).toEqual(['unsynced']);
  });

  it('with sync need not cover a write whose outcome is unknown', () => {
    story.journal(story.write([600, 610], { outcome: 'unknown' }));
    story.read([700, 701], 5, { kind: 'sync' });
    expect(story.broken).toEqual([]);
  });

  it('may be behind another gateway, but not behind its own', () => {
    story.read([600, 601], 4);
    story.read([602, 603], 2, { gateway: 'two' });
    expect(story.broken).toEqual([]);
    story.read([602, 603], 2);
    expect(story.broken).toEqual(['backwards']);
  });
});

describe('a 404', () => {
  it('passes if the key was absent at a version that the replica may have been at', () => {
    story.read([600, 601], 2);
    story.read([602, 603], 3);
    story.read([604, 605], 4);
    expect(story.broken).toEqual([]);
  });

  it('is caught after the replica has passed the absence', () => {
    story.read([600, 601], 5, { key: 'KO' });
    story.read([602, 603], 3);
    expect(story.broken).toEqual(['backwards']);
  });

  it('is caught before the replica has reached the absence', () => {
    story.read([600, 601], 1);
    story.read([602, 603], 3);
    story.read([604, 605], 2);
    expect(story.broken).toEqual(['backwards']);
  });

  it('is caught past the staleness bound', () => {
    story.read([15_411, 15_412], 3);
    expect(story.broken).toEqual(['stale']);
  });

  it('is caught with sync', () => {
    story.read([411, 412], 3, { kind: 'sync' });
    expect(story.broken).toEqual(['unsynced']);
  });
});

it('lets a read be refused or go unanswered, but not withheld or fail', () => {
  for (const status of [503, undefined, 409, 500]) {
    story.read([600, 601], 4, { status, found: undefined });
  }
  expect(story.broken).toEqual(['wrong-answer', 'wrong-answer']);
});

describe('an admission', () => {
  const account = { source: 'account', key: '7' } as const;
  const record = { accountId: 7, displayName: 'seven' };
  beforeEach(() => story.journal(story.write([1, 2], { ...account, id: 'seven', record })));

  it('may precede a halt on other gateways, but not on the one that acknowledged it', () => {
    story.journal(story.halt([600, 610], true));
    story.admit([609, 612], 'ACCEPTED');
    story.admit([611, 612], 'ACCEPTED', 'two');
    story.admit([611, 612], 'SECURITY_DISABLED');
    expect(story.broken).toEqual([]);
    story.admit([611, 612], 'ACCEPTED');
    expect(story.broken).toEqual(['against-control']);
  });

  it('is caught against a halt that was acknowledged with no entry of its own', () => {
    story.journal(story.halt([600, 610], true, 'two'));
    story.halt([620, 630], true);
    story.admit([631, 632], 'ACCEPTED');
    expect(story.broken).toEqual(['against-control']);
  });

  it('is caught against a disabled account', () => {
    const control = { key: 'account:7', record: { accountId: 7, enabled: false } };
    story.journal(story.write([600, 610], { source: 'risk', gateway: 'one', ...control }));
    story.admit([611, 612], 'ACCOUNT_DISABLED');
    story.admit([611, 612], 'ACCEPTED');
    expect(story.broken).toEqual(['against-control']);
  });

  it('may follow the lifting of a halt, once that has been sent', () => {
    story.journal(story.halt([600, 610], true), story.halt([700, 710], false, 'two'));
    story.admit([690, 701], 'ACCEPTED');
    expect(story.broken).toEqual([]);
    story.admit([690, 699], 'ACCEPTED');
    expect(story.broken).toEqual(['against-control']);
  });

  it.each([
    ['halt', () => story.halt([600, 610], true, 'two')],
    ['deletion of the security', () => story.delete([600, 610])],
    ['deletion of the account', () => story.delete([600, 610], account)],
  ])('is caught on any gateway once the bound has passed since a %s', (_, write) => {
    story.journal(write());
    story.admit([15_611, 15_612], 'ACCEPTED');
    expect(story.broken).toEqual(['stale']);
  });

  it.each([
    ['UNKNOWN_ACCOUNT', 'stale'],
    ['UNKNOWN_SECURITY', 'stale'],
    ['ACCOUNT_DISABLED', 'wrong-answer'],
    ['SECURITY_DISABLED', 'wrong-answer'],
    ['RECORD_WITHHELD', 'wrong-answer'],
  ])('is caught with %s for no reason', (decision, rule) => {
    story.admit([20_000, 20_001], decision);
    expect(story.broken).toEqual([rule]);
  });
});
