import { expect, test } from 'vitest';
import { render, type Profile } from './release.js';

test.each<[Profile | undefined, object, RegExp]>([
  [undefined, {}, /nats.existingSecret must name.*values-staging.yaml/],
  ['staging', { workloads: { acount: {} } }, /workloads.*acount.*not allowed/],
  ['staging', { workloads: { account: { replicas: -1 } } }, /account.replicas.*minimum/],
  ['staging', { image: { tag: 1.1 } }, /image.tag.*want string/],
  ['staging', { nats: { namespace: 'Prod' } }, /nats.namespace.*does not match/],
  ['staging', { databases: { sources: { risk: 'oracle' } } }, /risk.*one of.*postgresql/],
  ['staging', { jobs: { reconciler: { schedule: '60s' } } }, /schedule.*does not match/],
  ['staging', { servers: { nats: { storage: '2GB' } } }, /storage.*does not match/],
  ['staging', { settings: { PORT: 80 } }, /PORT.*the chart sets it/],
  ['staging', { settings: { AUTH_TOKENS_FILE: '/a' } }, /AUTH_TOKENS_FILE.*the chart sets it/],
  ['staging', { mounts: { seed: { path: '/seed' } } }, /seed.*missing.*configMap/s],
  ['staging', { networkPolicy: { clients: [{ podselector: {} }] } }, /podselector.*not allowed/],
  ['staging', { nats: { streamReplicas: 3 } }, /streamReplicas must be 1/],
  ['staging', { databases: { reader: 'auditor' } }, /reader must be feed_reader/],
  ['staging', { databases: { sources: { risk: 'external' } } }, /databases.existingSecret must/],
  ['production', { networkPolicy: { externalEgress: [] } }, /externalEgress must have a rule/],
])('%s values with %j are refused', async (profile, values, message) => {
  await expect(render(profile, values)).rejects.toThrow(message);
});

test('a setting reaches every container as written, unless one has its own', async () => {
  const release = await render('staging', {
    settings: { RECONCILER_SWEEP_KEYS: 50_000_000, CORS_ALLOWED_ORIGINS: '*' },
    workloads: { account: { settings: { SEED: false } } },
  });
  expect(release.command('reconciler').env.RECONCILER_SWEEP_KEYS).toBe('50000000');
  expect(release.command('account').env).toMatchObject({
    SEED: 'false',
    CORS_ALLOWED_ORIGINS: '*',
  });
  expect(release.command('refdata').env.SEED).toBe('true');
});

test('with every Secret named, rendering twice gives the same objects', async () => {
  const values = { tokens: { existingSecret: 'mine' }, servers: { existingSecret: 'also-mine' } };
  const release = await render('staging', values);
  expect(release.all('Secret')).toEqual([]);
  expect(await render('staging', values)).toEqual(release);
});

test('a changed migration job has a new name, even where the revision never changes', async () => {
  const nameWith = async (values: object) =>
    (await render('production', values)).one('Job', 'migrate').metadata.name;
  expect(await nameWith({ image: { tag: 'next' } })).not.toBe(await nameWith({}));
});

test('files, placement, the image and the jobs can be chosen', async () => {
  const digest = `sha256:${'a'.repeat(64)}`;
  const scheduling = { nodeSelector: { pool: 'trading' }, tolerations: [{ operator: 'Exists' }] };
  const release = await render('production', {
    image: { repository: 'registry.test:5000/controlfeed', digest, pullSecrets: ['pull'] },
    mounts: { ca: { path: '/etc/ca', secret: 'ca' }, seed: { path: '/seed', configMap: 'stocks' } },
    scheduling,
    databases: { reader: '' },
    jobs: { 'reconciler-full': { repairTables: true } },
  });
  for (const { spec } of release.pods) {
    expect(spec).toMatchObject({
      ...scheduling,
      imagePullSecrets: [{ name: 'pull' }],
      volumes: [{}, { secret: { secretName: 'ca' } }, { configMap: { name: 'stocks' } }],
      containers: [
        {
          image: `registry.test:5000/controlfeed@${digest}`,
          volumeMounts: ['/tmp', '/etc/ca', '/seed'].map((mountPath, at) => ({
            mountPath,
            name: spec.volumes[at].name,
          })),
        },
      ],
    });
  }
  expect(release.container('migrate').args).toEqual(['migrate']);
  expect(release.container('reconciler-full').args).toContain('--repair-tables');
  expect(release.container('reconciler').args).not.toContain('--repair-tables');
});
