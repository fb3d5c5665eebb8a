import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { expect } from 'vitest';
import { freePort } from '../../../cli/local-servers/index.js';
import { toolPath } from '../../support/tools.js';
import { eventually } from '../../support/wait.js';
import { startProgram, type Program } from './program.js';
import { helm } from './release.js';

/** A real kube-apiserver and etcd on loopback. There is no controller and no node, so no pod runs. */
export class ApiServer {
  private readonly token = randomUUID();
  private readonly programs: Program[] = [];
  private folder = '';
  private url = '';
  private agent: Agent | undefined;

  async start() {
    this.folder = await mkdtemp(join(tmpdir(), 'controlfeed-kubernetes-'));
    const at = (name: string) => join(this.folder, name);
    const etcd = `http://127.0.0.1:${await freePort()}`;
    const peers = `http://127.0.0.1:${await freePort()}`;
    const port = await freePort();
    this.url = `https://127.0.0.1:${port}`;

    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    await writeFile(at('accounts.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
    await writeFile(at('tokens.csv'), `${this.token},test,test,system:masters\n`);
    const cluster = { server: this.url, 'certificate-authority': at('apiserver.crt') };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token: this.token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    await writeFile(at('config'), JSON.stringify(config), { mode: 0o600 });

    this.programs.push(
      startProgram(toolPath('etcd'), [
        `--data-dir=${at('etcd')}`,
        `--listen-client-urls=${etcd}`,
        `--advertise-client-urls=${etcd}`,
        `--listen-peer-urls=${peers}`,
        `--initial-advertise-peer-urls=${peers}`,
        `--initial-cluster=default=${peers}`,
      ]),
      startProgram(toolPath('kube-apiserver'), [
        `--etcd-servers=${etcd}`,
        '--bind-address=127.0.0.1',
        '--advertise-address=127.0.0.1',
        `--secure-port=${port}`,
        `--cert-dir=${this.folder}`,
        `--token-auth-file=${at('tokens.csv')}`,
        '--authorization-mode=RBAC',
        `--service-account-issuer=${this.url}`,
        `--service-account-key-file=${at('accounts.key')}`,
        `--service-account-signing-key-file=${at('accounts.key')}`,
        '--service-cluster-ip-range=10.96.0.0/16',
        '--endpoint-reconciler-type=none',
      ]),
    );
    await eventually(async () => {
      this.agent = new Agent({ connect: { ca: await readFile(at('apiserver.crt')) } });
      expect((await this.call('GET', '/readyz')).status).toBe(200);
    }).catch((cause: unknown) => {
      const logs = this.programs.map(({ output }) => output.stderr.slice(-2000));
      throw new Error(`the API server did not start:\n${logs.join('\n')}`, { cause });
    });
  }

  async stop() {
    await Promise.all(this.programs.map((program) => program.stop()));
    await rm(this.folder, { recursive: true, force: true });
  }

  helm(args: string[], values?: object) {
    return helm(args, values, { KUBECONFIG: join(this.folder, 'config'), HOME: this.folder });
  }

  async call(method: string, path: string, body?: object) {
    const response = await request(this.url + path, {
      dispatcher: this.agent,
      method,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const text = await response.body.text();
    return { status: response.statusCode, warning: response.headers.warning, text };
  }

  /** A call that must succeed, with no warning. */
  async ok(method: string, path: string, body?: object): Promise<any> {
    const { status, warning, text } = await this.call(method, path, body);
    if (status >= 300) throw new Error(`${method} ${path}: ${status} ${text}`);
    expect(warning).toBeUndefined();
    return JSON.parse(text);
  }

  async list(group: string, namespace: string, plural: string): Promise<any[]> {
    const root = group === 'v1' ? '/api' : '/apis';
    return (await this.ok('GET', `${root}/${group}/namespaces/${namespace}/${plural}`)).items;
  }

  /** It refuses pods below the restricted level, and warns of workloads that would make them. */
  async createRestrictedNamespace(name: string) {
    const labels = {
      'pod-security.kubernetes.io/enforce': 'restricted',
      'pod-security.kubernetes.io/warn': 'restricted',
    };
    await this.ok('POST', '/api/v1/namespaces', { metadata: { name, labels } });
    // In a whole cluster, a controller makes this.
    const account = { metadata: { name: 'default' } };
    await this.ok('POST', `/api/v1/namespaces/${name}/serviceaccounts`, account);
  }
}
