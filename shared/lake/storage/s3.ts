import { hash, randomBytes } from 'node:crypto';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
  S3ServiceException,
  type PutObjectCommandInput,
} from '@aws-sdk/client-s3';
import { ControlfeedError, withDeadline } from '../../base/index.js';
import { STAGING_FOLDER } from '../layout.js';
import { unavailable, type Storage, type StoredObject } from './storage.js';

const CONNECT_TIMEOUT_MS = 3000;
const SILENCE_TIMEOUT_MS = 15_000;
const CALL_TIMEOUT_MS = 120_000;
const MAX_TRIES = 5;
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
      maxAttempts: MAX_TRIES,
      // Other servers do not all know the newer checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: SILENCE_TIMEOUT_MS },
    });
    // The SDK tries again after throttling, a 5xx or a lost connection, but not after two writes have collided.
    this.client.middlewareStack.add(
      (next) => (request) =>
        next(request).catch((error: unknown) => {
          if (isAnswer(error, 409)) error.$retryable = {};
          throw error;
        }),
      { step: 'finalizeRequest', priority: 'low' },
    );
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

  async replace(path: string, bytes: Uint8Array): Promise<void> {
    const command = new PutObjectCommand(this.upload(path, bytes));
    await this.call((options) => this.client.send(command, options));
  }

  async *list(folder: string, startAfter = ''): AsyncGenerator<StoredObject> {
    const { bucket: Bucket, prefix } = this.settings;
    const query = { Bucket, Prefix: prefix + folder };
    let from: object = startAfter === '' ? {} : { StartAfter: prefix + startAfter };
    for (;;) {
      const command = new ListObjectsV2Command({ ...query, ...from });
      const page = await this.call((options) => this.client.send(command, options));
      for (const { Key = '', LastModified } of page.Contents ?? []) {
        yield { path: Key.slice(prefix.length), modifiedMs: Number(LastModified) };
      }
      if (page.IsTruncated !== true) return;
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
    const trial = (): Promise<boolean> => this.putIfAbsent(FENCE_TRIAL, randomBytes(16));
    if ((await trial()) && (await trial())) {
      const message = `the server of ${this.location} ignores If-None-Match, so a commit could overwrite another`;
      throw new ControlfeedError('LAKE_UNUSABLE', message);
    }
    this.fenceHolds = true;
  }

  private async putIfAbsent(path: string, bytes: Uint8Array): Promise<boolean> {
    const command = new PutObjectCommand({ ...this.upload(path, bytes), IfNoneMatch: '*' });
    const refusal = await this.call((options) =>
      this.client.send(command, options).then(
        () => undefined,
        (error: unknown) => {
          if (isAnswer(error, 412)) return error;
          throw error;
        },
      ),
    );
    if (refusal === undefined) return true;
    // What is in the way may be an earlier try of this very call, whose answer was lost.
    const stored = refusal.$metadata.attempts === 1 ? undefined : await this.get(path);
    return stored !== undefined && Buffer.compare(stored, bytes) === 0;
  }

  /** A bucket with Object Lock refuses an upload that has no checksum. */
  private upload(path: string, Body: Uint8Array): PutObjectCommandInput {
    return { ...this.at(path), Body, ContentMD5: hash('md5', Body, 'base64') };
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
      const isNamed = error instanceof S3ServiceException;
      throw unavailable(this.location, isNamed ? `${error.name}: ${error.message}` : error);
    }
  }
}

function isAnswer(error: unknown, status: number): error is S3ServiceException {
  return error instanceof S3ServiceException && error.$metadata.httpStatusCode === status;
}
