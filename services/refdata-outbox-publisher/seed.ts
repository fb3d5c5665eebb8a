import { messageOf } from '../../shared/base/index.js';
import type { Log } from '../../shared/runtime/log.js';
import { invalidSetting, type Settings } from '../../shared/runtime/settings.js';
import type { Security } from '../../shared/sources/index.js';
import { readStockList } from './stock-list/index.js';

const SETTING = 'STOCKS_SEED_FILE';

const BUILT_IN: readonly Security[] = [
  { ticker: 'AAPL', companyName: 'Apple' },
  { ticker: 'AMZN', companyName: 'Amazon' },
  { ticker: 'BAC', companyName: 'Bank of America' },
  { ticker: 'BRK.B', companyName: 'Berkshire Hathaway' },
  { ticker: 'C', companyName: 'Citigroup' },
  { ticker: 'GS', companyName: 'Goldman Sachs' },
  { ticker: 'IBM', companyName: 'International Business Machines' },
  { ticker: 'JPM', companyName: 'JPMorgan Chase' },
  { ticker: 'MS', companyName: 'Morgan Stanley' },
  { ticker: 'MSFT', companyName: 'Microsoft' },
];

/** The file is read at every start, so that a bad one stops the service before it touches a database. */
export async function readSeed(settings: Settings, log: Log): Promise<readonly Security[]> {
  const bytes = settings.file(SETTING);
  if (bytes === undefined) return BUILT_IN;

  const { stocks, rejected, ignored } = await readStockList(bytes).catch((error: unknown) => {
    throw invalidSetting(SETTING, messageOf(error));
  });
  const [first] = rejected;
  if (stocks.length === 0) {
    const cause = first === undefined ? '' : `; line ${first.line}: ${first.reason}`;
    throw invalidSetting(SETTING, `the file has no stock that can be loaded${cause}`);
  }
  for (const { line, reason } of rejected) log.warn({ line, reason }, `${SETTING} has a bad row`);
  for (const { line, reason } of ignored)
    log.info({ line, reason }, `${SETTING} has a row that is no stock`);
  return stocks.map(({ ticker, companyName }) => ({ ticker, companyName }));
}
