import { createHmac, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { parseJson } from '../base/index.js';

/** What one copy of a database says of its right to be the primary. */
export const claimSchema = z.object({
  /** Rises when the database is found on another server, and with each `epoch bump`. */
  term: z.int(),
  epoch: z.int(),
  /** Of its server. */
  lineage: z.string(),
  instance: z.string(),
  /** Where its publisher reaches it, for people to read. */
  address: z.string(),
});
export type Claim = Readonly<z.infer<typeof claimSchema>>;

const letterSchema = z.object({
  claim: claimSchema,
  /** An answer repeats its question's, which shows that its sender is alive. */
  nonce: z.number().optional(),
  isSuperseded: z.boolean().optional(),
});
export type Letter = Readonly<z.infer<typeof letterSchema>>;

type Rank = Pick<Claim, 'term' | 'epoch'>;

export function outranks(a: Rank, b: Rank): boolean {
  return a.term === b.term ? a.epoch > b.epoch : a.term > b.term;
}

/** Only the copies of one database have the secret, so nothing else can speak for one. */
export function sign(letter: Letter, secret: string): string {
  const json = JSON.stringify(letter);
  return `${signatureOf(json, secret)} ${json}`;
}

export function verify(text: string, secret: string): Letter | undefined {
  const json = text.slice(text.indexOf(' ') + 1);
  const [given, right] = [Buffer.from(text), Buffer.from(`${signatureOf(json, secret)} ${json}`)];
  if (given.length !== right.length || !timingSafeEqual(given, right)) return undefined;
  const parsed = parseJson(json);
  return parsed.ok ? letterSchema.safeParse(parsed.value).data : undefined;
}

function signatureOf(json: string, secret: string): string {
  return createHmac('sha256', secret).update(json).digest('base64url');
}
