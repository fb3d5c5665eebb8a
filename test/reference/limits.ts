import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import * as shared from '../../shared/feed/limits.js';
import type { Filler } from './template.js';

const FILES = ['cli', 'services', 'shared'].flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
);

/** By the end of the constant's name, the largest unit first. */
const UNITS: [RegExp, [size: number, unit: string][]][] = [
  [
    /_BYTES$/,
    [
      [2 ** 20, ' MiB'],
      [2 ** 10, ' KiB'],
      [0, ' bytes'],
    ],
  ],
  [/_MS$/, [[1000, ' s']]],
  [/_SECONDS$/, [[0, ' s']]],
  [/_CHARACTERS$/, [[0, ' characters']]],
  [/./, [[0, '']]],
];

/** `{{limit writer.ts MAX_ATTEMPTS}}` is that constant of the one source file whose path ends so. */
export const limits: Filler = {
  fill(argument) {
    const [end, name] = argument.split(' ') as [string, string];
    const [file, second] = FILES.filter((path) => `/${path}`.endsWith(`/${end}`));
    if (file === undefined || second !== undefined) throw new Error(`${end} is not one file`);
    const [, expression] =
      new RegExp(`const ${name} = (.*);`).exec(readFileSync(file, 'utf8')) ?? [];
    if (expression === undefined) throw new Error(`${file} has no ${name}`);

    const value: number = runInNewContext(expression, { ...shared });
    const [, units] = UNITS.find(([pattern]) => pattern.test(name))!;
    const [size, unit] = units.find(([least]) => value >= least) ?? units.at(-1)!;
    return (value / (size || 1)).toLocaleString('en-US') + unit;
  },
};
