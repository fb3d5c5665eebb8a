import { ControlfeedError } from '../../shared/base/index.js';

export function failure(message: string, cause?: unknown): ControlfeedError {
  return new ControlfeedError('LOCAL_SERVER_FAILED', message, { cause });
}

/** Whether the operating system refused a call with one of these codes, such as `ENOENT`. */
export function isSystemError(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}
