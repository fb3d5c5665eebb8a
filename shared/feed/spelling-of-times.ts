const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,12}))?)? ?(?:Z|([+-]\d\d)(?::?([0-5]\d))?(?::([0-5]\d))?)?)?$/i;
/** What a server holds and RFC 3339 cannot: infinity, a zero or impossible date, BC, the year 10000. */
const SERVER_TEXT = /^(-?infinity|\d{4,7}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,6})?(\+00)?)?( BC)?)$/;

export function isCalendarDate(text: string): boolean {
  const match = DATE.exec(text);
  if (match === null) return false;
  const [year, month, day] = [Number(match[1]), Number(match[2]), Number(match[3])];
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const days = month === 2 ? 28 + Number(isLeap) : 30 + ((month + (month >> 3)) % 2);
  return month >= 1 && month <= 12 && day >= 1 && day <= days;
}

export function spellDate(text: string): string | undefined {
  return SERVER_TEXT.test(text) && !text.includes(':') ? text : undefined;
}

/** RFC 3339 in UTC, with the digits of the fraction in threes. A time with no zone is in UTC. */
export function spellTimestamp(text: string): string | undefined {
  const [, date = '', hours = '00', minutes = '00', seconds = '00', digits = '', ...zone] =
    TIMESTAMP.exec(text) ?? [];
  if (!isCalendarDate(date)) return SERVER_TEXT.test(text) ? text : undefined;

  const needed = digits.replace(/0+$/, '');
  const fraction = needed.padEnd(3 * Math.max(1, Math.ceil(needed.length / 3)), '0');
  const local = `${date}T${hours}:${minutes}:${seconds}`;
  const [zoneHours = '+00', zoneMinutes = '0', zoneSeconds = '0'] = zone;
  const offset =
    Math.abs(Number(zoneHours)) * 3600 + Number(zoneMinutes) * 60 + Number(zoneSeconds);
  if (offset === 0) return `${local}.${fraction}Z`;
  const utc = new Date(
    Date.parse(`${local}Z`) - (zoneHours.startsWith('-') ? -offset : offset) * 1000,
  );
  const [whole] = /^\d{4}-.*(?=\.)/.exec(utc.toISOString()) ?? [];
  return whole && `${whole}.${fraction}Z`;
}
