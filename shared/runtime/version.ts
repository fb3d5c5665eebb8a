import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { z } from 'zod';

const require = createRequire(import.meta.url);
const manifest = require.resolve('controlfeed/package.json');

export const PACKAGE_ROOT: string = dirname(manifest);
export const VERSION: string = z.object({ version: z.string() }).parse(require(manifest)).version;
