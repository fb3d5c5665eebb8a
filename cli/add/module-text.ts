/** A draft, as the module that its user will keep. Whatever came from the catalogue stays text in it. */
import { printable } from '../../services/console/words.js';
import { snakeCase } from '../../shared/feed/index.js';
import { camelCase, type Draft, type DraftField } from './draft.js';

const RESERVED = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval export extends
  false finally for function if implements import in instanceof interface let new null package private protected
  public return static super switch this throw true try typeof undefined var void while with yield z defineSource`.split(
    /\s+/,
  ),
);

export function exportNameOf(source: string): string {
  const name = camelCase(source);
  return RESERVED.has(name) ? `${name}Source` : name;
}

export function moduleText({ name, table, fields, key }: Draft, isTypeScript: boolean): string {
  const exported = exportNameOf(name);
  const type = `${exported.charAt(0).toUpperCase()}${exported.slice(1)}Record`;
  const members = (indent: string, valueOf: (field: DraftField) => string | undefined): string =>
    fields
      .flatMap((one) => {
        const value = valueOf(one);
        return value === undefined ? [] : [`${indent}${property(one.field)}: ${value}\n`];
      })
      .join('');

  const schema = members(
    '    ',
    ({ schema, column }) => `${schema.code}, // ${comment(column.typeName)}`,
  );
  const isUsual = fields.every(({ field, column }) => snakeCase(field) === column.name);
  const columns = members('      ', ({ column }) => `${literal(column.name)},`);
  const lake = members('      ', ({ lakeType }) => lakeType && `${literal(lakeType)},`);
  return [
    ...(isTypeScript ? [] : ['// @ts-check']),
    `// The feed of the table ${comment(table)}. This file is yours to edit: a field that you delete stays out of the feed.`,
    '// Long integers and decimals are text, which keeps every digit. Dates and times are text too, in UTC.',
    `import { defineSource, ${isTypeScript ? 'type RecordOf, ' : ''}z } from 'controlfeed';`,
    '',
    `export const ${exported} = defineSource({`,
    `  name: ${literal(name)},`,
    `  schema: z.object({\n${schema}  }),`,
    `  key: [${key.map(literal).join(', ')}],`,
    isUsual
      ? `  table: { name: ${literal(table)} },`
      : `  table: {\n    name: ${literal(table)},\n    columns: {\n${columns}    },\n  },`,
    "  capture: 'trigger',",
    ...(lake === '' ? [] : [`  lake: {\n    columns: {\n${lake}    },\n  },`]),
    '});',
    '',
    isTypeScript
      ? `export type ${type} = RecordOf<typeof ${exported}>;`
      : `/** @typedef {import('controlfeed').RecordOf<typeof ${exported}>} ${type} */`,
    '',
  ].join('\n');
}

/** It is only given names that a definition allows, which have no quote or backslash. */
function literal(name: string): string {
  return `'${name}'`;
}

function property(name: string): string {
  return /^\p{ID_Start}\p{ID_Continue}*$/u.test(name) ? name : literal(name);
}

/** A type's name has its enum's values in it, and they can be anything. */
function comment(text: string): string {
  const line = printable(text).replace(/[\u2028\u2029]/g, ' ');
  return line.length > 80 ? `${line.slice(0, 80).toWellFormed()}…` : line;
}
