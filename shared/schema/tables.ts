import type { SourceDefinition } from '../feed/index.js';
import { identifier, type Statement } from '../sql/index.js';

export interface Tables {
  readonly outbox: Statement;
  readonly journal: Statement;
  readonly latest: Statement;
  readonly head: Statement;
  readonly deadLetter: Statement;
  readonly evidence: Statement;
  readonly backlog: Statement;
  readonly replica: Statement;
  readonly firstStart: Statement;
  readonly cursor: Statement;
  readonly finding: Statement;
  readonly overwritten: Statement;
}

export function tablesOf({ tablePrefix: prefix }: SourceDefinition): Tables {
  return {
    outbox: identifier(`${prefix}_control_outbox`),
    journal: identifier(`${prefix}_control_journal`),
    latest: identifier(`${prefix}_control_latest`),
    head: identifier(`${prefix}_source_epoch`),
    deadLetter: identifier(`${prefix}_control_dead_letter`),
    evidence: identifier(`${prefix}_control_evidence`),
    backlog: identifier(`${prefix}_control_backlog`),
    replica: identifier(`${prefix}_control_replica`),
    firstStart: identifier(`${prefix}_control_first_start`),
    cursor: identifier(`${prefix}_control_cursor`),
    finding: identifier(`${prefix}_control_finding`),
    overwritten: identifier(`${prefix}_control_overwritten`),
  };
}
