import { createInterface } from 'node:readline/promises';
import { printable } from '../services/console/words.js';
import { ControlfeedError } from '../shared/base/index.js';

export function say(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}

export function complain(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** Throws unless the user agrees to what has just been shown, or has said so with `--yes`. */
export async function confirm(yes = false): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY)
    throw new ControlfeedError('INVALID_INPUT', 'nothing was changed; pass --yes to go ahead');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject the question.
  const answer = await terminal.question('Go ahead? [y/N] ').catch(() => 'no');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim()))
    throw new ControlfeedError('CONFLICT', 'nothing was changed');
}

const PLAIN_PROGRESS_INTERVAL_MS = 2000;

/** One line that rewrites itself on a terminal, and an occasional line anywhere else. */
export class Progress {
  private lastShownMs = performance.now();

  show(text: string): void {
    if (process.stderr.isTTY) {
      process.stderr.write(`\r\x1b[K${printable(text)}`);
    } else if (performance.now() - this.lastShownMs >= PLAIN_PROGRESS_INTERVAL_MS) {
      this.lastShownMs = performance.now();
      complain(text);
    }
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  }
}
