#!/usr/bin/env node
import { CommanderError } from 'commander';
import { ControlfeedError, hasCode } from '../shared/base/index.js';
import { program } from './program.js';
import { complain } from './terminal.js';

/** For a command line or a setting that is wrong. Other failures exit with 1. */
const USAGE_EXIT_CODE = 2;

// A reader that has seen enough, such as `head`, must not turn the outcome into a crash.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : USAGE_EXIT_CODE;
  } else if (error instanceof ControlfeedError) {
    complain(`controlfeed: ${error.message}`);
    process.exitCode = hasCode(error, 'INVALID_SETTING', 'INVALID_INPUT') ? USAGE_EXIT_CODE : 1;
  } else {
    throw error;
  }
}
