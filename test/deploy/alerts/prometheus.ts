import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { Child, freePort } from '../../../cli/local-servers/index.js';
import { scratchFile, scratchFolder } from '../../support/command.js';
import { Endpoint } from '../../support/endpoint.js';
import { toolPath } from '../../support/tools.js';
import { eventually } from '../../support/wait.js';
import { selector } from './installation.js';
import { describeAlert, GROUPS } from './shipped.js';

export const NAMESPACE = 'staging';
/** What each minute of a `for` becomes. */
const SECONDS_PER_MINUTE = 2;
const INSTALLED_SECONDS_AGO = 1800;

export async function promtool(...args: string[]) {
  try {
    return (await promisify(execFile)(toolPath('promtool'), args)).stdout;
  } catch (error: any) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** A real Prometheus on loopback, with the shipped expressions. Only each `for` is shorter. */
export class Prometheus extends Endpoint {
  /** `targets` has a service for each component. */
  static async start(targets: Record<string, Endpoint>) {
    const staticConfigs = Object.entries(targets).map(([component, { url }]) => ({
      targets: [new URL(url).host],
      labels: { app: 'controlfeed', component, namespace: NAMESPACE, pod: `${component}-0` },
    }));
    const config = {
      global: { scrape_interval: '1s', evaluation_interval: '1s' },
      rule_files: [await scratchFile(JSON.stringify({ groups: hastenedGroups() }))],
      scrape_configs: [{ job_name: 'controlfeed', static_configs: staticConfigs }],
    };
    const data = join(await scratchFolder(), 'data');
    await backdate(data, staticConfigs[0]!.labels);

    const address = `127.0.0.1:${await freePort()}`;
    const child = await Child.start({ path: toolPath('prometheus'), env: {} }, [
      `--config.file=${await scratchFile(JSON.stringify(config))}`,
      `--storage.tsdb.path=${data}`,
      `--web.listen-address=${address}`,
    ]);
    onTestFinished(() => child.kill());
    onTestFailed(() => console.error(`prometheus:\n${child.tail}`));

    const prometheus = new Prometheus(`http://${address}`);
    // A rate needs two samples.
    await eventually(async () =>
      expect(await prometheus.query('sum_over_time(up[1m]) >= 3')).toHaveLength(
        staticConfigs.length,
      ),
    );
    return prometheus;
  }

  /** The labels of each series in the answer. A query that Prometheus refuses throws. */
  async query(query: string): Promise<Record<string, string>[]> {
    const { data } = await this.ok('GET', `/api/v1/query?${new URLSearchParams({ query })}`);
    return data.result.map(({ metric }: any) => metric);
  }

  async alerts(): Promise<any[]> {
    return (await this.ok('GET', '/api/v1/alerts')).data.alerts;
  }

  /** Waits until every rule has been evaluated, and these alerts are firing with no other even pending. */
  async raises(...expected: string[]) {
    await eventually(async () => {
      const { groups } = (await this.ok('GET', '/api/v1/rules')).data;
      const rules: any[] = groups.flatMap((group: any) => group.rules);
      expect(new Set(rules.map(({ health }) => health))).toEqual(new Set(['ok']));
      const raised = rules
        .flatMap(({ alerts }) => alerts)
        .map(({ state, labels }) => `${state} ${describeAlert(labels)}`);
      expect(raised.sort()).toEqual(expected.map((alert) => `firing ${alert}`).sort());
    });
  }

  async firing() {
    return (await this.alerts())
      .filter(({ state }) => state === 'firing')
      .map(({ labels }) => describeAlert(labels));
  }
}

function hastenedGroups() {
  return GROUPS.map(({ name, rules }) => ({
    name,
    rules: rules.map((rule) => ({
      ...rule,
      for: rule.for?.replace(/^(\d+)m$/, (_, minutes) => `${minutes * SECONDS_PER_MINUTE}s`),
    })),
  }));
}

/** One old scrape, so that the rules do not make the allowances that they make for a fresh install. */
async function backdate(data: string, labels: Record<string, string>) {
  const time = Math.floor(Date.now() / 1000) - INSTALLED_SECONDS_AGO;
  const file = await scratchFile(`${selector('up', labels)} 1 ${time}\n# EOF\n`);
  await promtool('tsdb', 'create-blocks-from', 'openmetrics', file, data);
}
