import { createRequire } from 'node:module';
import { z } from 'zod';

export const VERSION: string = z
  .object({ version: z.string() })
  .parse(createRequire(import.meta.url)('controlfeed/package.json')).version;
