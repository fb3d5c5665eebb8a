import { expect, test } from 'vitest';
import { Settings } from '../../../shared/runtime/settings.js';
import { diagnose } from '../diagnosis/index.js';
import { readPlace } from './index.js';
import { underUp } from './up.js';

const placeOf = (text: string) => readPlace(new Settings({ CONTROLFEED_RUN_BY: text }));
const helm = placeOf('helm:trading/feed/feed-controlfeed');
const compose = placeOf('compose');

const down = (url: string): any => ({
  sources: [
    {
      source: 'limits',
      service: 'limits',
      url,
      settings: {},
      unreachable: { code: 'SERVICE_UNAVAILABLE', message: '' },
    },
  ],
});

test('a service that is down is looked for where it runs', () => {
  const commandAt = (place: any, url: string) => diagnose(down(url), place).problems[0]!.command;
  expect(
    commandAt(helm, 'http://feed-controlfeed-source-desks-all.trading.svc:18130/sources/limits'),
  ).toBe(
    'kubectl -n trading describe pods -l app.kubernetes.io/instance=feed,app.kubernetes.io/component=source-desks',
  );
  expect(commandAt(compose, 'http://limits:1')).toBe('docker compose restart limits');

  const part = {
    name: 'own-sources',
    aliases: ['limits', 'http://127.0.0.1:1'],
    log: '',
    pidFile: '',
    stopSignal: 'SIGTERM' as const,
  };
  const up = underUp({
    pid: process.pid,
    start: '',
    hasTokens: false,
    command: 'node main.js',
    parts: [part],
  });
  expect(commandAt(up, 'http://127.0.0.1:1')).toBe('node main.js restart own-sources');
  expect(commandAt(up, 'http://elsewhere:1')).toBe('controlfeed serve limits');
});

test.each([
  [
    'controlfeed status',
    undefined,
    'kubectl -n trading exec deploy/feed-controlfeed-console -- controlfeed status',
    'docker compose exec console controlfeed status',
  ],
  [
    'controlfeed adopt 0a',
    undefined,
    `exec -i deploy/feed-controlfeed-console -- sh -c 'CONTROLFEED_TOKEN=$(cat) controlfeed adopt 0a'`,
    '--env CONTROLFEED_TOKEN console controlfeed adopt 0a',
  ],
  [
    'controlfeed reconcile --full',
    undefined,
    'create job --from=cronjob/feed-controlfeed-reconciler-full',
    'run --rm reconciler reconcile --full',
  ],
  [
    'controlfeed status',
    { act: 'restart', replica: 'gw-0-0123abcd' },
    'kubectl -n trading delete pod gw-0',
    'docker restart gw-0',
  ],
])('%s, in containers', (command, target, onKubernetes, underCompose) => {
  const symptom: any = { mend: '', command, target };
  expect(helm.advise(symptom).command).toContain(onKubernetes);
  expect(compose.advise(symptom).command).toContain(underCompose);
});

test('a place that is not known is refused by name', () => {
  expect(() => placeOf('helm:a; b/c/d')).toThrow('CONTROLFEED_RUN_BY');
});
