import { describe, expect, test } from 'vitest';
import { runCommand, scratchFolder } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { Site } from '../../support/site.js';
import { eventually } from '../../support/wait.js';

describe.each(DATABASES)('on %s', (kind) => {
  test('`halts` says what, since when, who and why, and `halt` warns of a name that nothing has', async () => {
    const site = await Site.create(kind);
    const { refdata, gateway } = await site.startAll();
    await refdata.putStock('BRK.B', 'Berkshire');
    await gateway.ok('GET', '/replica/security/BRK.B?sync=true');
    const run = (...args: string[]) => runCommand(args, site.env);
    const listed = async () => (await gateway.ok('GET', '/risk/control/halts')).halts;
    const control = (route: string, body: object, operator: string) =>
      gateway.ok('POST', `/risk/control/${route}`, body, { 'x-risk-operator': operator });
    expect(await run('halts')).toMatchObject({ code: 0, stdout: '' });

    expect(
      await run('halt', 'ibm', '--operator', 'ana', '--reason', 'news\npending'),
    ).toMatchObject({ code: 0, stderr: '' });
    expect(await run('halt', 'BRK-B', '--operator', 'bo')).toEqual({
      code: 0,
      stdout: 'BRK-B is halted.\n',
      stderr: 'Warning: There is no security BRK-B. Did you mean BRK.B?\n',
    });
    expect(
      await run('halt', '--account', '22241', '--operator', 'bo', '--reason', 'margin'),
    ).toMatchObject({
      code: 0,
      stderr: 'Warning: There is no account 22241. Did you mean 22214?\n',
    });
    expect(
      (await run('halts')).stdout.replace(/since [\d-]+ [\d:]+ UTC/g, 'since T').split('\n'),
    ).toEqual([
      'Account 22241 is disabled, since T, by bo: margin',
      'BRK-B is halted, since T, by bo: no reason was given',
      'IBM is halted, since T, by ana: news\\u000apending',
      '',
    ]);
    const halt = JSON.parse((await run('halts', '--json')).stdout).halts[2];
    expect(halt).toMatchObject({
      kind: 'halted',
      ticker: 'IBM',
      reason: 'news\npending',
      version: 1,
    });

    // Neither a repeat, nor its other flag, nor a repair's copy makes it someone else's.
    await control('halt', { ticker: 'IBM', halted: true }, 'cy');
    for (let n = 0; n < 25; n++)
      await control(
        'enable',
        { ticker: 'IBM', enabled: n % 2 === 1, reason: 'delisted\0\ud800'.toWellFormed() },
        `cy${n}`,
      );
    await site.database
      .query(`INSERT INTO risk_control_outbox (op, record_key, actor, expected_hash)
      SELECT 're-emit', record_key, 'reconciler', hash FROM risk_control_journal ORDER BY version DESC LIMIT 1`);
    const ibm = async () => (await listed()).filter(({ ticker }: any) => ticker === 'IBM');
    expect(await ibm()).toMatchObject([
      { kind: 'disabled', actor: 'cy24', reason: 'delisted\ufffd\ufffd' },
      { ...halt, keyVersion: 29 },
    ]);

    await control('halt', { ticker: 'IBM', halted: true, reason: 'fraud' }, 'bo');
    expect((await run('halts')).stdout).toMatch(/IBM is halted, .* by ana: fraud \(says bo\)/);
    expect((await run('unhalt', 'ibm')).stderr).toContain('It is also disabled');
    await control('halt', { ticker: 'IBM', halted: true }, 'di');
    const [again] = await ibm();
    expect([again.actor, again.reason]).toEqual(['di', undefined]);

    await run('prune', 'risk', '--keep', '0s', '--archive', await scratchFolder(), '--yes');
    await gateway.stop();
    await gateway.start();
    expect((await run('halts')).stdout).toMatch(
      /IBM is halted, since .* UTC, by di[^]*IBM is disabled, since .* UTC or earlier, by .* or someone before/,
    );

    await site.database.query(
      "INSERT INTO risk_control_outbox (op, record_key, record, actor) VALUES ('put', 'security:MS', '{', 'script')",
    );
    await eventually(async () =>
      expect((await listed())[0]).toMatchObject({
        kind: 'withheld',
        key: 'security:MS',
        actor: 'script',
      }),
    );
  });
});
