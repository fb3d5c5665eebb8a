import { expect, test, vi } from 'vitest';
import { systemClock } from '../base/index.js';
import { createHost } from '../runtime/host.js';
import { silentLog } from '../runtime/log.js';
import { Settings } from '../runtime/settings.js';
import { Denials } from './denials.js';

test.each([
  ['$JS.API.CONSUMER.LIST.S', 1],
  ['traderx.control.security.deltas', 3],
])('a denial of %s each minute for three is logged %i times', (subject, times) => {
  const host = createHost(new Settings({}), silentLog);
  const warn = vi.spyOn(host.log, 'warn').mockClear();
  const now = vi.spyOn(systemClock, 'nowMs');
  const denials = new Denials(host);
  for (const minute of [0, 1, 2]) {
    now.mockReturnValue(minute * 60_000);
    denials.note({ operation: 'publish', subject });
  }
  now.mockRestore();
  expect(warn).toHaveBeenCalledTimes(times);
});
