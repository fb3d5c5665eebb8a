import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import { ControlfeedError, withDeadline } from '../../base/index.js';
import { STAGING_FOLDER } from '../layout.js';
import { unavailable, type Storage, type StoredObject } from './storage.js';

const CONNECT_TIMEOUT_MS = 3000;
const SILENCE_TIMEOUT_MS = 15_000;
const CALL_TIMEOUT_MS = 120_000;
const FENCE_TRIAL = `${STAGING_FOLDER}fence`;

export interface S3Settings {
  readonly bucket: string;
  /** Empty, or ending with `/`. */
  readonly prefix: string;
  readonly endpoint: string | undefined;
  readonly region: string;
  /** Without them, the SDK looks where it usually does: a profile, a web identity, the instance. */
  readonly credentials:
    { accessKeyId: string; secretAccessKey: string; sessionToken: string | undefined } | undefined;
}

/** A table on S3, or on any server that honours `If-None-Match` as S3 does. */
export class S3Storage implements Storage {
  readonly location: string;
  private readonly client: S3Client;
  private fenceHolds = false;

  constructor(private readonly settings: S3Settings) {
    const { bucket, prefix, endpoint, region, credentials } = settings;
    this.location = `s3://${bucket}/${prefix.slice(0, -1)}`;
    this.client = new S3Client({
      endpoint,
      region,
      credentials,
      forcePathStyle: endpoint !== undefined,
      // The caller tries again, after it has looked at what the failure left behind.
      maxAttempts: 1,
      // Other servers do not all know the newer checksums. A payload's SHA-256 is signed anyway.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: SILENCE_TIMEOUT_MS },
    });
  }

  get(path: string): Promise<Uint8Array | undefined> {
    return this.call(async (options) => {
      try {
        const { Body } = await this.client.send(new GetObjectCommand(this.at(path)), options);
        return (await Body?.transformToByteArray()) ?? new Uint8Array();
      } catch (error) {
        // A missing bucket is a 404 too, and says nothing about the file.
        if (error instanceof S3ServiceException && error.name === 'NoSuchKey') return undefined;
        throw error;
      }
    });
  }

  async create(path: string, bytes: Uint8Array): Promise<boolean> {
    if (!this.fenceHolds) await this.tryFence();
    return this.putIfAbsent(path, bytes);
  }

  async replace(path: string, Body: Uint8Array): Promise<void> {
    const command = new PutObjectCommand({ ...this.at(path), Body });
    await this.call((options) => this.client.send(command, options));
  }

  async list(folder: string, startAfter = ''): Promise<StoredObject[]> {
    const { bucket: Bucket, prefix } = this.settings;
    const query = { Bucket, Prefix: prefix + folder };
    const found: StoredObject[] = [];
    let from: object = startAfter === '' ? {} : { StartAfter: prefix + startAfter };
    for (;;) {
      const command = new ListObjectsV2Command({ ...query, ...from });
      const page = await this.call((options) => this.client.send(command, options));
      for (const { Key = '', LastModified } of page.Contents ?? []) {
        found.push({ path: Key.slice(prefix.length), modifiedMs: Number(LastModified) });
      }
      if (page.IsTruncated !== true) return found;
      from = { ContinuationToken: page.NextContinuationToken };
    }
  }

  async delete(path: string): Promise<void> {
    await this.call((options) => this.client.send(new DeleteObjectCommand(this.at(path)), options));
  }

  close(): void {
    this.client.destroy();
  }

  /** A server that ignores the condition answers 200, and two writers would lose commits in silence. */
  private async tryFence(): Promise<void> {
    const trial = (): Promise<boolean> => this.putIfAbsent(FENCE_TRIAL, Uint8Array.of(0));
    if ((await trial()) && (await trial())) {
      const message = `the server of ${this.location} ignores If-None-Match, so a commit could overwrite another`;
      throw new ControlfeedError('LAKE_UNUSABLE', message);
    }
    this.fenceHolds = true;
  }

  private putIfAbsent(path: string, Body: Uint8Array): Promise<boolean> {
    const command = new PutObjectCommand({ ...this.at(path), Body, IfNoneMatch: '*' });
    return this.call((options) =>
      this.client.send(command, options).then(
        () => true,
        (error: unknown) => {
          if (error instanceof S3ServiceException && error.$metadata.httpStatusCode === 412) {
            return false;
          }
          throw error;
        },
      ),
    );
  }

  private at(path: string): { Bucket: string; Key: string } {
    return { Bucket: this.settings.bucket, Key: this.settings.prefix + path };
  }

  private async call<T>(work: (options: { abortSignal: AbortSignal }) => Promise<T>): Promise<T> {
    const giveUp = new AbortController();
    const late = (): Error => new Error(`no answer in ${CALL_TIMEOUT_MS} ms`);
    try {
      return await withDeadline(work({ abortSignal: giveUp.signal }), CALL_TIMEOUT_MS, late);
    } catch (error) {
      giveUp.abort();
      const isAnswer = error instanceof S3ServiceException;
      throw unavailable(this.location, isAnswer ? `${error.name}: ${error.message}` : error);
    }
  }
}
