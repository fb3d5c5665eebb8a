import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../base/index.js';
import type { BusinessTable } from '../business-table.js';
import type { BoundField } from '../fields.js';
import { valueIn } from '../mapping.js';
import { registered, type MappingState } from './state.js';

/** How far the journal's records can be believed about a table, while some of it is still to be read again. */
export class Standing {
  /** Fields that are new, or are read in a new way, and have not reached every record. */
  readonly newFields: readonly string[];
  /** Whether only a resync can lift the refusal. */
  readonly needsResync: boolean;
  /** Why no row may be repaired. */
  readonly refusal: string | undefined;
  private readonly anyMayBeNew: boolean;

  constructor(
    stored: MappingState | undefined,
    private readonly table: BusinessTable,
  ) {
    const { owed, misread, fingerprint } = registered(stored, table, true);
    const resync = `run \`controlfeed resync ${table.definition.name}\``;
    this.newFields = owed?.reread ?? [];
    this.anyMayBeNew = owed?.fill ?? false;
    this.needsResync = misread !== undefined;
    if (misread !== undefined) {
      this.refusal = `the journal has values that were misread (${misread}); ${resync}`;
    } else if (
      stored !== undefined &&
      !isDeepStrictEqual(stored.fingerprint.fields, fingerprint.fields)
    ) {
      this.refusal =
        'another process has started with another definition of the table; wait until one is left';
    } else if (owed !== undefined && (owed.checkKey || owed.check.length > 0)) {
      this.refusal = `the journal is still being checked for values that were misread; wait, or ${resync}`;
    }
  }

  get isSettled(): boolean {
    return this.newFields.length === 0 && !this.anyMayBeNew;
  }

  /** Whether a record may lack the field only because it is older than it. */
  mayPredate(field: string, record: JsonObject | undefined): boolean {
    const mayBeNew = this.anyMayBeNew || this.newFields.includes(field);
    return mayBeNew && valueIn(record ?? {}, field) === undefined;
  }

  /** The fields whose columns the record speaks for. */
  fieldsKnownTo(record: JsonObject): readonly BoundField[] {
    const { fields } = this.table.mapping;
    if (this.isSettled) return fields;
    return fields.filter(
      ({ field }) => !this.newFields.includes(field) && !this.mayPredate(field, record),
    );
  }
}
