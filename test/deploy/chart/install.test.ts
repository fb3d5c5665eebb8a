import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../support/command.js';
import { eventually } from '../../support/wait.js';
import { ApiServer } from './api-server.js';
import { OPERATOR_CRDS } from './operator-crds.js';
import { LIST, MODULE } from './own-sources.js';
import {
  CHART,
  componentOf,
  PROFILES,
  Release,
  SERVICES,
  valuesOf,
  type Profile,
} from './release.js';

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const OPERATOR = 'monitoring.coreos.com/v1';

const server = new ApiServer();
afterAll(() => server.stop());
beforeAll(() => server.start());

/** Installs or upgrades. Helm prints each of the API server's warnings, and there must be none. */
async function apply(namespace: string, profile: Profile, values: object = {}) {
  const args = ['upgrade', '--install', 'demo', CHART, '-n', namespace, ...valuesOf(profile)];
  const { stdout, stderr } = await server.helm(args, values);
  expect(stderr).toBe('');
  return stdout;
}

async function secretsIn(namespace: string): Promise<Record<string, Record<string, string>>> {
  const secrets = await server.list('v1', namespace, 'secrets');
  const opaque = secrets.filter(({ type }) => type === 'Opaque');
  return Object.fromEntries(opaque.map(({ metadata, data }) => [metadata.name, data]));
}

test.each(PROFILES)('%s installs, upgrades and rolls back with no warning', async (profile) => {
  await server.createRestrictedNamespace(profile);
  if (profile === 'production') {
    const own = { metadata: { name: 'controlfeed-access' }, stringData: { read: 'mine' } };
    await server.ok('POST', `/api/v1/namespaces/${profile}/secrets`, own);
  }
  const images = async () =>
    (await server.list('apps/v1', profile, 'deployments')).map(
      ({ spec }) => spec.template.spec.containers[0].image,
    );
  const jobs = async () =>
    (await server.list('batch/v1', profile, 'jobs')).map(({ metadata }) => metadata.name);

  expect(await apply(profile, profile, { image: { tag: 'a' } })).toContain('No alerts');
  expect(await images()).toEqual(SERVICES.map(() => 'controlfeed:a'));
  const secrets = await secretsIn(profile);
  expect(Object.keys(secrets)).toEqual(
    profile === 'staging'
      ? ['demo-controlfeed-servers', 'demo-controlfeed-tokens']
      : ['controlfeed-access'],
  );
  const firstJobs = await jobs();

  await apply(profile, profile, { image: { tag: 'b' } });
  expect(await images()).toEqual(SERVICES.map(() => 'controlfeed:b'));
  expect(await secretsIn(profile)).toEqual(secrets);
  expect(await jobs()).toHaveLength(1);
  expect(await jobs()).not.toEqual(firstJobs);

  await server.helm(['rollback', 'demo', '-n', profile]);
  expect(await images()).toEqual(SERVICES.map(() => 'controlfeed:a'));
  expect(await secretsIn(profile)).toEqual(secrets);

  // The level is enforced on pods alone, so each is offered as its controller would make it.
  const parts = ['manifest', 'hooks'].map((part) =>
    server.helm(['get', part, 'demo', '-n', profile]),
  );
  const release = new Release((await Promise.all(parts)).map(({ stdout }) => stdout).join('\n'));
  for (const { spec } of release.all('StatefulSet')) {
    const claim = { name: 'data', persistentVolumeClaim: { claimName: 'data' } };
    (spec.template.spec.volumes ??= []).push(claim);
  }
  expect(release.pods).toHaveLength(profile === 'staging' ? 13 : 9);
  for (const { metadata, spec } of release.pods) {
    const path = `/api/v1/namespaces/${profile}/pods?dryRun=All&fieldValidation=Strict`;
    await server.ok('POST', path, { metadata: { name: 'pod', labels: metadata.labels }, spec });
  }
});

test.each(PROFILES)(
  "%s takes a user's sources, and rolls what loads their module",
  async (profile) => {
    const namespace = `own-${profile}`;
    await server.createRestrictedNamespace(namespace);
    // The longest names, and those that would end badly, clash with a twin, or be booleans in YAML.
    const long = 'n'.repeat(31);
    const awkward = [`${long}1`, `${long}2`, 'a'.repeat(15), 'b', 'b_', 'b_all', 'all', 'no', 'y'];
    const list = [...LIST, ...awkward.map((name) => ({ name }))];
    const release = 'r'.repeat(24);
    const install = async (ownSources: object) => {
      const args = ['upgrade', '--install', release, CHART, '-n', namespace, ...valuesOf(profile)];
      expect((await server.helm(args, { ownSources })).stderr).toBe('');
      const deployments = await server.list('apps/v1', namespace, 'deployments');
      return new Map<string, any>(deployments.map((each) => [componentOf(each), each]));
    };
    const modules = async () =>
      (await server.list('v1', namespace, 'configmaps')).flatMap(
        (m) => m.data['sources.mjs'] ?? [],
      );

    const before = await install({ module: MODULE, list });
    expect(before.size).toBe(SERVICES.length + list.length);
    expect(await modules()).toEqual([MODULE]);
    const services = await server.list('v1', namespace, 'services');
    expect(services.filter((s) => componentOf(s).startsWith('source-'))).toHaveLength(
      list.length * 2,
    );
    expect(Math.max(...services.map(({ metadata }) => metadata.name.length))).toBe(63);
    for (const {
      spec: { template },
    } of before.values()) {
      const path = `/api/v1/namespaces/${namespace}/pods?dryRun=All&fieldValidation=Strict`;
      await server.ok('POST', path, {
        ...template,
        metadata: { ...template.metadata, name: 'pod' },
      });
    }

    const after = await install({ module: `${MODULE}\n`, list });
    expect(await modules()).toEqual([`${MODULE}\n`]);
    const kept = [...after.keys()].filter((name) =>
      isDeepStrictEqual(after.get(name).spec.template, before.get(name).spec.template),
    );
    expect(kept).toEqual(['account', 'refdata']);

    expect([...(await install({})).keys()].sort()).toEqual(SERVICES.toSorted());
    expect(await modules()).toEqual([]);
  },
);

test('a new size or class of storage does not fail an upgrade, and the notes say how to grow a volume', async () => {
  await server.createRestrictedNamespace('grown');
  const claims = async () =>
    (await server.list('apps/v1', 'grown', 'statefulsets')).map(
      ({ spec }) => spec.volumeClaimTemplates[0].spec,
    );
  expect(await apply('grown', 'staging', { servers: { nats: { storage: '3Gi' } } })).not.toContain(
    'pvc',
  );
  const before = await claims();
  expect(before.map(({ resources }) => resources.requests.storage)).toEqual([
    '5Gi',
    '3Gi',
    '5Gi',
    '10Gi',
  ]);

  const values = { servers: { storageClass: 'fast', nats: { storage: '8Gi' } } };
  expect(await apply('grown', 'staging', values)).toContain(
    `patch pvc data-demo-controlfeed-nats-0 -p '{"spec":{"resources":{"requests":{"storage":"8Gi"}}}}'`,
  );
  expect(await claims()).toEqual(before);

  const grown = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '8Gi' } } };
  const claim = { metadata: { name: 'data-demo-controlfeed-nats-0' }, spec: grown };
  await server.ok('POST', '/api/v1/namespaces/grown/persistentvolumeclaims', claim);
  expect(await apply('grown', 'staging', values)).not.toContain('pvc');
});

test('a pod that is not restricted does draw a warning', async () => {
  await server.createRestrictedNamespace('lax');
  const chart = join(await scratchFolder(), 'chart');
  await cp(CHART, chart, { recursive: true });
  const spec = { restartPolicy: 'Never', containers: [{ name: 'lax', image: 'lax' }] };
  const job = { metadata: { name: 'lax' }, spec: { template: { spec } } };
  const manifest = JSON.stringify({ apiVersion: 'batch/v1', kind: 'Job', ...job });
  await writeFile(join(chart, 'templates/lax.yaml'), manifest);

  const args = ['install', 'demo', chart, '-n', 'lax', ...valuesOf('production')];
  expect((await server.helm(args)).stderr).toContain('would violate PodSecurity');
  const pod = { metadata: { name: 'lax' }, spec };
  expect((await server.call('POST', '/api/v1/namespaces/lax/pods', pod)).status).toBe(403);
});

test('generated secrets differ between namespaces, and outlive an uninstall', async () => {
  for (const namespace of ['left', 'right']) {
    await server.createRestrictedNamespace(namespace);
    await apply(namespace, 'staging');
  }
  const [left, right] = [await secretsIn('left'), await secretsIn('right')];
  const values = [left, right].flatMap((secrets) => Object.values(secrets).flatMap(Object.values));
  expect(values).toHaveLength(28);
  expect(new Set(values).size).toBe(values.length);

  await server.helm(['uninstall', 'demo', '-n', 'left']);
  expect(await server.list('apps/v1', 'left', 'statefulsets')).toEqual([]);
  // MariaDB and the lake are off in this one, and their volumes may yet be used again.
  await apply('left', 'staging', {
    databases: { sources: { security: 'postgresql' } },
    lake: { storage: 'none' },
  });
  expect(await server.list('apps/v1', 'left', 'statefulsets')).toHaveLength(2);
  expect(await secretsIn('left')).toEqual(left);
});

test('the monitor and the rules arrive with the first upgrade after the operator', async () => {
  await server.createRestrictedNamespace('watched');
  await apply('watched', 'production');
  await expect(
    apply('watched', 'production', { monitoring: { operator: 'always' } }),
  ).rejects.toThrow('no matches for kind "PodMonitor"');

  for (const crd of OPERATOR_CRDS) {
    onTestFinished(() => server.ok('DELETE', `${CRDS}/${crd.metadata.name}`));
    await server.ok('POST', CRDS, crd);
  }
  await eventually(async () => {
    expect((await server.ok('GET', `/apis/${OPERATOR}`)).resources).toHaveLength(2);
  });

  const labels = { release: 'prometheus' };
  expect(await apply('watched', 'production', { monitoring: { labels } })).not.toContain(
    'No alerts',
  );
  for (const plural of ['podmonitors', 'prometheusrules']) {
    expect(await server.list(OPERATOR, 'watched', plural)).toMatchObject([
      { metadata: { labels } },
    ]);
  }
  await apply('watched', 'production', { monitoring: { operator: 'never' } });
  expect(await server.list(OPERATOR, 'watched', 'prometheusrules')).toEqual([]);
});
