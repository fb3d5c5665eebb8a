import { hasCode, messageOf } from '../../shared/base/index.js';
import { Settings } from '../../shared/runtime/settings.js';
import { loadDefinitions } from '../definitions.js';
import { claimFolder } from '../local-servers/index.js';
import { checkDatabaseUrl, withDatabaseUrl } from './databases.js';
import { makePlan } from './plan.js';
import { Screen } from './screen.js';
import { BAD_SETTING_EXIT_CODE, System } from './system.js';
import { checkToken } from './token.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const ASKED_TO_STOP = Symbol('asked to stop');

export interface UpOptions {
  readonly dataDir: string;
  /** For each source of the user's that has none in the settings. */
  readonly databaseUrl?: string;
  readonly env: NodeJS.ProcessEnv;
  /** The script that runs a service when given `serve <name>`. */
  readonly entry: string;
}

/**
 * Runs the whole system until a signal stops it, and says itself what went wrong.
 * Returns the exit code: 0 after a signal, 2 for a bad setting, and 1 for any other failure.
 */
export async function up({ dataDir, databaseUrl, env: given, entry }: UpOptions): Promise<number> {
  const screen = new Screen();
  const ending = new AbortController();
  // A second signal does not hurry the stop: under npm, one Ctrl-C arrives twice.
  const askToStop = (): void => ending.abort(ASKED_TO_STOP);
  for (const signal of STOP_SIGNALS) process.on(signal, askToStop);

  try {
    const definitions = await loadDefinitions(new Settings(given));
    const env =
      databaseUrl === undefined ? given : withDatabaseUrl(given, definitions, databaseUrl);
    const plan = makePlan(env, definitions);
    const warning = await checkToken(new Settings(env));
    if (warning !== undefined) screen.warn(warning);
    if (databaseUrl !== undefined) await checkDatabaseUrl(given, databaseUrl);
    const claim = claimFolder(dataDir);
    await new System({ plan, dataDir: claim.folder, env, entry, screen, ending }).run();
    claim.release();
  } catch (error) {
    ending.abort(error);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, askToStop);
  }

  const reason: unknown = ending.signal.reason;
  if (reason === ASKED_TO_STOP) return 0;
  screen.warn(messageOf(reason));
  return hasCode(reason, 'INVALID_SETTING') ? BAD_SETTING_EXIT_CODE : 1;
}
