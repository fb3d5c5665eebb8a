import { z } from 'zod';
import { parseJson } from '../../shared/base/index.js';

const SHOWN_LEVELS = ['warn', 'error', 'fatal'];

/** Fields that every line has, or that are too long for a glance. */
const HIDDEN_FIELDS = ['time', 'service', 'pid', 'hostname', 'reqId'];

const logLine = z.looseObject({
  level: z.string(),
  msg: z.string().default(''),
  source: z.string().optional(),
  error: z.object({ code: z.unknown().optional(), message: z.string() }).optional(),
});

/** A service's line as a person should see it, or nothing if it is routine. */
export function describeLogLine(service: string, line: string): string | undefined {
  if (line.trim() === '') return undefined;
  const json = parseJson(line);
  const parsed = logLine.safeParse(json.ok ? json.value : undefined);
  if (!parsed.success) return `[${service}] ${line}`;

  const { level, msg, source, error, ...rest } = parsed.data;
  if (!SHOWN_LEVELS.includes(level)) return undefined;
  const details = Object.entries({ code: error?.code, ...rest })
    .filter(([name, value]) => !HIDDEN_FIELDS.includes(name) && value !== undefined)
    .map(([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`);
  const words = [level, source, msg, error?.message].filter(Boolean).join(': ');
  return printable(`[${service}] ${words}${details.length > 0 ? ` (${details.join(', ')})` : ''}`);
}

/** A warning can quote a record or a message, whose control characters a terminal would obey. */
function printable(text: string): string {
  return text.replaceAll(/\p{Cc}+/gu, ' ');
}
