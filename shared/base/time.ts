const DAY_MS = 86_400_000;

let lastDay = NaN;
let lastDate = '';

/** As `JSON.stringify`, which takes longer over a time than hashing its entry does. */
export function timeAsJson(time: Date): string {
  const day = Math.floor(time.getTime() / DAY_MS);
  if (Number.isNaN(day)) return 'null';
  if (day !== lastDay) [lastDay, lastDate] = [day, time.toISOString().replace(/T.*/, '')];
  const ms = time.getTime() - day * DAY_MS;
  const clock = `${digits(ms / 3_600_000, 2)}:${digits((ms / 60_000) % 60, 2)}:${digits((ms / 1000) % 60, 2)}`;
  return `"${lastDate}T${clock}.${digits(ms % 1000, 3)}Z"`;
}

function digits(value: number, count: number): string {
  return String(Math.floor(value)).padStart(count, '0');
}
