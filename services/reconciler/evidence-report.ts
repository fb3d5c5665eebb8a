import { createHash } from 'node:crypto';
import { z } from 'zod';
import { ControlfeedError, linesIn, parseJson } from '../../shared/base/index.js';
import {
  BEFORE_EVIDENCE,
  checkEvidence,
  sealedEvidenceSchema,
  type EvidenceLink,
  type SealedEvidence,
} from '../../shared/evidence/index.js';
import { hashSchema, samePosition, type Position } from '../../shared/feed/index.js';

const headerSchema = z.object({
  report: z.literal('controlfeed evidence'),
  schemaVersion: z.literal(1),
  source: z.string(),
  after: z.object({ number: z.int().nonnegative(), hash: hashSchema }),
});
type Header = z.infer<typeof headerSchema>;

export interface ReportSummary {
  readonly source: string;
  /** The evidence after `from`, up to and including `to`. */
  readonly evidence: { readonly from: number; readonly to: number; readonly hash: string };
  /** The span of the journal that this evidence verified against the table, if any. */
  readonly verified: { readonly from: Position; readonly to: Position } | null;
}

function invalid(fault: string): ControlfeedError {
  return new ControlfeedError('EVIDENCE_INVALID', fault);
}

/** Produces a report's lines, checking the chain as it goes. One body of evidence has exactly one report. */
export class ReportWriter {
  private readonly checksum = createHash('sha256');
  private readonly header: Header;
  private link: EvidenceLink;
  private verified: ReportSummary['verified'] = null;

  constructor(source: string, after: EvidenceLink = BEFORE_EVIDENCE) {
    this.link = { number: after.number, hash: after.hash };
    this.header = { report: 'controlfeed evidence', schemaVersion: 1, source, after: this.link };
  }

  get summary(): ReportSummary {
    const { source, after } = this.header;
    const evidence = { from: after.number, to: this.link.number, hash: this.link.hash };
    return { source, evidence, verified: this.verified };
  }

  firstLine(): string {
    return this.covered(this.header);
  }

  line(evidence: SealedEvidence): string {
    const checked = checkEvidence(this.link, evidence);
    if (!checked.ok) throw invalid(checked.reason);
    const run = checked.value;
    if (run !== undefined) {
      if (this.verified !== null && !samePosition(this.verified.to, run.from)) {
        throw invalid(`the span of evidence ${evidence.number} does not join the one before`);
      }
      this.verified = { from: this.verified?.from ?? run.from, to: run.to };
    }
    const { number, hash, content } = (this.link = evidence);
    return this.covered({ number, hash, content });
  }

  lastLine(): string {
    return `${JSON.stringify({ ...this.summary, checksum: `sha256:${this.checksum.digest('hex')}` })}\n`;
  }

  private covered(value: object): string {
    const line = `${JSON.stringify(value)}\n`;
    this.checksum.update(line);
    return line;
  }
}

/** Writes the report again from what it says, and demands the same bytes. */
export async function verifyReport(chunks: AsyncIterable<Uint8Array>): Promise<ReportSummary> {
  let writer: ReportWriter | undefined;
  let summary: ReportSummary | undefined;
  let number = 0;
  for await (const bytes of linesIn(chunks)) {
    number += 1;
    if (summary !== undefined) throw invalid('the report goes on after its checksum');
    const json = parseJson(bytes.toString());
    const value = json.ok ? json.value : undefined;
    const evidence = sealedEvidenceSchema.safeParse(value).data;

    let expected: string;
    if (writer === undefined) {
      const header = headerSchema.safeParse(value).data;
      if (header === undefined) throw invalid('the first line is not that of an evidence report');
      writer = new ReportWriter(header.source, header.after);
      expected = writer.firstLine();
    } else if (evidence !== undefined) {
      expected = writer.line(evidence);
    } else {
      expected = writer.lastLine();
      ({ summary } = writer);
    }
    if (!bytes.equals(Buffer.from(expected)))
      throw invalid(`line ${number}, or one before it, has been changed`);
  }
  if (summary === undefined) throw invalid('the report is cut short');
  return summary;
}
