import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

/** What a clone would hold if everything in the working tree were committed. */
export function projectFiles() {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  return execFileSync('git', args, { encoding: 'utf8' }).split('\0').filter(existsSync);
}
