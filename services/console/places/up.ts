/** The services of `controlfeed up`, which leaves a description of itself in its data folder. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parseJson, shellQuote } from '../../../shared/base/index.js';
import type { Symptom, Target } from '../diagnosis/problem.js';
import {
  ANYWHERE,
  argumentsOf,
  needsOperator,
  WITH_TOKEN,
  type Advice,
  type Place,
} from './place.js';

export const RUN_FILE = 'run.json';

const runSchema = z.object({
  pid: z.int().positive(),
  start: z.string().describe('The command that starts it again'),
  command: z.string().describe('How to run `controlfeed` with its settings, from any folder'),
  hasTokens: z.boolean(),
  natsUrl: z.string().optional().describe('If it started that server'),
  parts: z.array(
    z.object({
      name: z.string(),
      aliases: z.array(z.string()).describe('Its sources, URLs, replica id, or settings'),
      log: z.string(),
      pidFile: z.string(),
      stopSignal: z.enum(['SIGTERM', 'SIGINT']),
    }),
  ),
});
export type Run = z.infer<typeof runSchema>;
export type Part = Run['parts'][number];

/** Nothing, if no `up` has run there. */
export function readRun(folder: string): Run | undefined {
  const path = join(folder, RUN_FILE);
  const json = existsSync(path) ? parseJson(readFileSync(path, 'utf8')) : undefined;
  return runSchema.safeParse(json?.ok && json.value).data;
}

export function partNamed({ parts }: Run, name: string): Part | undefined {
  return (
    parts.find(({ aliases }) => aliases.includes(name)) ?? parts.find((part) => part.name === name)
  );
}

export function isRunning({ pid }: Run): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error instanceof Error && 'code' in error && error.code === 'EPERM';
  }
}

export function underUp(run: Run): Place {
  return {
    runs: ({ sources }) => sources.every(({ url }) => partNamed(run, url) !== undefined),
    advise: (symptom) => adviseOnPart(run, symptom) ?? adviseOnCommand(run, symptom),
  };
}

function adviseOnPart(run: Run, { mend, target }: Symptom): Advice | undefined {
  const part = target && partNamed(run, nameOf(target));
  if (target === undefined || part === undefined) return undefined;
  if (!isRunning(run))
    return {
      mend: '`up` has ended. Start it again, with any settings and flags that it had:',
      command: run.start,
    };
  if (target.act === 'read-log') return { mend, command: `tail -n 50 ${shellQuote(part.log)}` };
  return {
    mend: `\`up\` starts it again whenever it ends, and its log is ${part.log}. If it has hung, this restarts it:`,
    command: `${run.command} restart ${part.name}`,
  };
}

function adviseOnCommand(run: Run, symptom: Symptom): Advice {
  const { mend, command } = ANYWHERE.advise(symptom);
  const args = argumentsOf(command);
  if (args !== undefined) {
    const here = mend.replace('run controlfeed ', `run ${run.command} `);
    return {
      mend: run.hasTokens && needsOperator(args) ? `${here} ${WITH_TOKEN}` : here,
      command: `${run.command} ${args}`,
    };
  }
  if (!command.startsWith('nats ') || run.natsUrl === undefined) return { mend, command };
  return {
    mend: `${mend} With the NATS command-line tool:`,
    command: `${command} --server ${run.natsUrl}`,
  };
}

function nameOf(target: Target): string {
  if ('replica' in target) return target.replica;
  return 'server' in target ? target.server : (target.url ?? target.service);
}
