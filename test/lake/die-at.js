// Loaded before the real command. It kills the process just after its nth change to the stocks' table.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

let left = Number(process.env.DIE_AT);
for (const name of ['open', 'link', 'rename']) {
  const real = fs[name];
  fs[name] = async (...args) => {
    const result = await real(...args);
    const isChange = String(args[0]).includes('/security/_staging/');
    if (isChange && --left === 0) process.kill(process.pid, 'SIGKILL');
    return result;
  };
}
syncBuiltinESMExports();
