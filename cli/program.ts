/** Every command and flag, with those of `history/commands.ts`. */
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import { VERSION } from '../shared/runtime/version.js';
import type { AddFlags } from './add/index.js';
import type { AdoptFlags, FindingsFlags } from './findings.js';
import type { HaltFlags } from './halts.js';
import { addHistoryCommands } from './history/commands.js';
import type { ImportFlags } from './import.js';
import type { MigrateFlags } from './migrate.js';
import type { ReconcileFlags } from './reconcile.js';
import type { RemoveFlags } from './remove.js';
import type { ResyncFlags } from './resync.js';

// Each command loads its own code, so that `halt` does not wait for database drivers.
export const program = new Command('controlfeed')
  .description('Keeps in-memory replicas of control data equal to the database that owns it')
  .version(VERSION)
  .exitOverride();

program
  .command('add')
  .description(
    'write the module that makes an existing table a source; it changes nothing in the database',
  )
  .argument('<table>', 'as it is written, or schema.table')
  .option('--database <url>', "where the table is (default: the source's setting)")
  .option('--name <name>', "of the source (default: the table's)")
  .option('--out <file>', 'JavaScript, or TypeScript if it ends in .ts (default: <name>.mjs)')
  .option('--force', 'overwrite the file')
  .option('--reviewed', 'someone else will run the SQL that migrate --print gives')
  .action(async (table: string, flags: AddFlags) =>
    (await import('./add/index.js')).add(table, flags),
  );

program
  .command('remove')
  .description("take away a source's triggers, tables and stream, and never the business table")
  .argument('<source>')
  .option('--yes', 'do not ask first')
  .option('--database <url>', "where the source is (default: the source's setting)")
  .option(
    '--evidence <file>',
    'where its evidence is saved (default: <source>-evidence-<time>.jsonl)',
  )
  .option('--no-evidence', 'do not save it')
  .action(async (source: string, flags: RemoveFlags) => {
    process.exitCode = await (await import('./remove.js')).remove(source, flags);
  });

program
  .command('up')
  .description('run the whole system on this machine, with its own servers')
  .option('--data <dir>', 'where data and logs are kept', '.controlfeed')
  .option('--database <url>', 'for each source of your own that has none in the settings')
  .action(async ({ data, database }: { data: string; database?: string }) => {
    const { up } = await import('./up/index.js');
    const entry = fileURLToPath(new URL('main.js', import.meta.url));
    process.exitCode = await up({ dataDir: data, databaseUrl: database, env: process.env, entry });
  });

program
  .command('restart')
  .description(
    'end one of the processes of up, even one that has hung, and wait for up to start it again',
  )
  .argument('<name>', 'a service, a source, reconciler, nats, postgres or mariadb')
  .option('--data <dir>', 'the folder of that up (default: .controlfeed)')
  .action(async (name: string, flags: { data?: string }) =>
    (await import('./up/restart.js')).restart(name, flags),
  );

program
  .command('serve')
  .description('run one service, or several sources of your own, in the foreground')
  .argument(
    '<service...>',
    'account, refdata, subscriber, lake-writer, console, or one or more sources of your own',
  )
  .action(async (names: string[]) => (await import('./serve.js')).serve(names));

program
  .command('migrate')
  .description('bring the tables and triggers up to date in each database that the settings name')
  .option('--grant-reader <role>', 'let an existing role read the tables, as the reconciler needs')
  .option('--from-traderx', "take over the tables of TraderX's account and reference-data services")
  .option('--dry-run', 'say what --from-traderx would meet, and change nothing')
  .addOption(new Option('--to-traderx', 'give them back').conflicts(['fromTraderx', 'grantReader']))
  .addOption(
    new Option('--print', 'print the SQL, and change nothing').conflicts([
      'fromTraderx',
      'toTraderx',
      'grantReader',
    ]),
  )
  .action(async (flags: MigrateFlags) => (await import('./migrate.js')).migrate(flags));

program
  .command('import')
  .description('load a stock list; exits 1 if any row was rejected')
  .argument('<file>', 'a CSV file, or - for standard input')
  .option('--replace', 'also delete the stocks that the file lacks')
  .option('--max-delete <n>', 'how many --replace may delete: a count or a share (default: 5%)')
  .option('--dry-run', 'say what would happen, and change nothing')
  .option('--ticker-column <column>', 'its header, or its number from 1')
  .option('--name-column <column>', 'its header, or its number from 1')
  .option('--delimiter <delimiter>', 'if it cannot be told from the file')
  .option('--encoding <encoding>', 'if it is not UTF-8, UTF-16 or Windows-1252')
  .option('--json', 'print the report as JSON')
  .action(async (file: string, flags: ImportFlags) => {
    process.exitCode = await (await import('./import.js')).importList(file, flags);
  });

for (const [name, description] of [
  ['halt', 'stop every gateway admitting orders in a security, or from an account'],
  ['unhalt', 'undo a halt'],
] as const) {
  const command = program
    .command(name)
    .description(description)
    .argument('<ticker>', 'a ticker, or with --account an account id')
    .option('--account', 'act on an account')
    .addOption(
      new Option('--operator <name>', 'who to record in the journal').default(
        process.env.USER,
        '$USER',
      ),
    )
    .action(async (target: string, flags: HaltFlags) =>
      (await import('./halts.js')).setHalted(target, name === 'halt', flags),
    );
  if (name === 'halt')
    command.option('--reason <text>', 'kept until it is lifted, and in the journal');
}

program
  .command('halts')
  .description('list the halts and disables in force: what, since when, by whom and why')
  .option('--json', 'print them as JSON')
  .action(async (flags: { json?: boolean }) => (await import('./halts.js')).listHalts(flags));

program
  .command('epoch')
  .description("act on a source's epoch")
  .command('bump')
  .description('begin a new epoch, which makes every replica bootstrap again')
  .argument('<source>')
  .option('--reason <text>', 'kept in the evidence', 'no reason was given')
  .action(async (source: string, flags: { reason: string }) =>
    (await import('./epoch.js')).bumpEpoch(source, flags),
  );

program
  .command('reconcile')
  .description(
    'compare every store with the journal; exits 1 with findings, 2 if a span is uncovered',
  )
  .option('--full', 'verify everything, from version 1')
  .option('--repair-tables', 'undo hand edits to business tables')
  .option('--dry-run', 'only print: no evidence, no cursor, no repair')
  .option('--every <interval>', 'keep running, as in 60s or 5m', parseInterval)
  .option('--source <names...>', 'only these sources')
  .option('--json', 'print each run as a line of JSON')
  .option('--findings-ok', 'exit 0 with findings, for a scheduler that takes 1 for a failed job')
  .action(async (flags: ReconcileFlags) => {
    process.exitCode = await (await import('./reconcile.js')).reconcileCommand(flags);
  });

program
  .command('resync')
  .description('make the journal equal the table; exits 1 if that would delete too much')
  .argument('<source>')
  .option('--dry-run', 'say what would happen, and change nothing')
  .option(
    '--max-delete <n>',
    'how many records it may delete (default: 5%, or up to 10)',
    parseCount,
  )
  .option('--json', 'print the outcome as JSON')
  .action(async (source: string, flags: ResyncFlags) => {
    process.exitCode = await (await import('./resync.js')).resync(source, flags);
  });

addHistoryCommands(program);

program
  .command('status')
  .description('show where each source stands, from its outbox to its replicas')
  .option('--json', 'print it as JSON')
  .action(async (flags: { json?: boolean }) => (await import('./status.js')).status(flags));

program
  .command('doctor')
  .description('name the first thing that is stuck, and how to mend it; exits 1 if anything is')
  .option('--json', 'print every problem as JSON')
  .action(async (flags: { json?: boolean }) => {
    process.exitCode = await (await import('./status.js')).doctor(flags);
  });

program
  .command('canary')
  .description(
    'send one write through to a gateway and take it back, or with no stocks only read; exits 1 on failure',
  )
  .action(async () => (await import('./canary.js')).canary());

program
  .command('findings')
  .description('list the findings that are open or halted')
  .option('--all', 'also the repaired ones')
  .option('--source <names...>', 'only these sources')
  .option('--json', 'print them as JSON')
  .action(async (flags: FindingsFlags) => {
    process.exitCode = await (await import('./findings.js')).listFindings(flags);
  });

program
  .command('resume')
  .description('let a halted repair be tried again')
  .argument('<id>', 'of a finding')
  .action(async (id: string) => (await import('./findings.js')).resume(id));

program
  .command('adopt')
  .description('make a hand edit the truth, even one that was undone, and send it to the replicas')
  .argument('<id>', 'of a finding')
  .option('--dry-run', "show the row beside the journal's record, and change nothing")
  .option('--shown <digest>', 'from --dry-run: refuse unless both are still as they were shown')
  .action(async (id: string, flags: AdoptFlags) =>
    (await import('./findings.js')).adopt(id, flags),
  );

program
  .command('overwritten')
  .description('print the whole rows that a repair overwrote, a line of JSON each')
  .argument('<id>', 'of a finding')
  .action(async (id: string) => (await import('./findings.js')).showOverwritten(id));

const evidence = program.command('evidence').description("act on a source's evidence chain");
evidence
  .command('export')
  .description("write a source's evidence to a new file")
  .argument('<source>')
  .argument('<file>')
  .option('--after <number>', 'begin after the last of an earlier report', parseCount)
  .action(async (source: string, file: string, flags: { after?: number }) =>
    (await import('./evidence.js')).exportEvidence(source, file, flags),
  );
evidence
  .command('verify')
  .description('check a report, with no server')
  .argument('<file>')
  .action(async (file: string) => (await import('./evidence.js')).verifyEvidence(file));

function parseCount(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number.');
}

function parseInterval(text: string): number {
  const unitsMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  const [, count, unit = ''] = /^([1-9]\d*)([a-z]+)$/.exec(text) ?? [];
  const ms = Number(count) * (unitsMs[unit] ?? NaN);
  if (ms <= 7 * 24 * 3_600_000) return ms;
  throw new InvalidArgumentError('Expected up to a week, with a unit: ms, s, m or h.');
}
