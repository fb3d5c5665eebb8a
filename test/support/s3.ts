import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import {
  CreateBucketCommand,
  PutObjectCommand,
  PutObjectLockConfigurationCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { onTestFinished } from 'vitest';
import { freePort } from '../../cli/local-servers/index.js';
import { scratchFolder } from './command.js';
import { toolPath } from './tools.js';
import { eventually } from './wait.js';

const PORTS = ['master', 'volume', 'filer', 's3'].flatMap((part) => [
  `${part}.port`,
  `${part}.port.grpc`,
]);

/** A SeaweedFS of the test's own. Gives the settings of a lake on it, and those of a login that only reads. */
export async function ownS3({ objectLock = false } = {}) {
  const folder = await scratchFolder();
  const login = (name: string, actions: string[]) => ({
    name,
    actions,
    credentials: [{ accessKey: name, secretKey: `${name}-secret` }],
  });
  const identities = [
    login('writer', ['Admin', 'Read', 'Write', 'List']),
    login('reader', ['Read', 'List']),
  ];
  await writeFile(join(folder, 's3.json'), JSON.stringify({ identities }));
  const ports = new Map<string, number>();
  for (const name of PORTS) ports.set(name, await freePort());

  const server = spawn(
    toolPath('weed'),
    [
      ...['server', '-s3', `-dir=${folder}`, `-s3.config=${join(folder, 's3.json')}`],
      ...['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', '-master.peers=none'],
      ...[
        '-s3.port.iceberg=0',
        '-master.electionTimeout=1s',
        '-master.volumeSizeLimitMB=64',
        '-volume.max=50',
      ],
      ...[...ports].map(([name, port]) => `-${name}=${port}`),
    ],
    { cwd: folder, stdio: 'ignore' },
  );
  const exited = once(server, 'exit');
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await exited;
  });

  const endpoint = `http://127.0.0.1:${ports.get('s3.port')}`;
  const credentials = { accessKeyId: 'writer', secretAccessKey: 'writer-secret' };
  const client = new S3Client({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true });
  const bucket = { Bucket: 'lake', ObjectLockEnabledForBucket: objectLock || undefined };
  await eventually(() => client.send(new CreateBucketCommand(bucket)));
  if (objectLock) {
    const Rule = { DefaultRetention: { Mode: 'COMPLIANCE', Days: 1 } } as const;
    const ObjectLockConfiguration = { ObjectLockEnabled: 'Enabled', Rule } as const;
    await client.send(
      new PutObjectLockConfigurationCommand({ Bucket: 'lake', ObjectLockConfiguration }),
    );
  }
  await eventually(() =>
    client.send(new PutObjectCommand({ Bucket: 'lake', Key: 'up', Body: 'x' })),
  );
  client.destroy();

  const keysOf = (name: string) => ({
    AWS_ACCESS_KEY_ID: name,
    AWS_SECRET_ACCESS_KEY: `${name}-secret`,
  });
  return {
    env: {
      LAKE_URL: 's3://lake/a/prefix',
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
      ...keysOf('writer'),
    },
    readOnly: keysOf('reader'),
  };
}

/** An answer in S3's own form, the loss of the real answer, or nothing to pass the call on. */
type Meddling = { status: number; code: string } | 'lose-answer' | undefined;

/** Stands in front of the test's S3 server, to give the answers that only Amazon's would. */
export async function s3Front(endpoint: string) {
  const front = {
    url: '',
    meddle: (() => undefined) as (call: IncomingMessage) => Meddling | Promise<Meddling>,
  };
  const pass = async (call: IncomingMessage, answer: ServerResponse) => {
    const body = await buffer(call);
    const meddling = await front.meddle(call);
    if (typeof meddling === 'object') {
      const xml = `<Error><Code>${meddling.code}</Code><Message>As documented</Message></Error>`;
      answer.writeHead(meddling.status, { 'content-type': 'application/xml' }).end(xml);
      return;
    }
    request(endpoint + call.url!, { method: call.method, headers: call.headers }, (real) => {
      if (meddling === undefined) real.pipe(answer.writeHead(real.statusCode!, real.headers));
      else real.resume().on('end', () => answer.destroy());
    })
      .on('error', () => answer.destroy())
      .end(body);
  };
  const server = createServer(
    (call, answer) => void pass(call, answer).catch(() => answer.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  front.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return front;
}
