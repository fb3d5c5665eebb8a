/** Phrases that the command and the page share. This file runs in both, so it imports nothing. */

export function duration(seconds: number): string {
  if (seconds < 120) return `${Math.round(Math.max(0, seconds))} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800
    ? `${Math.round(seconds / 3600)} h`
    : `${Math.round(seconds / 86_400)} days`;
}

export function ago(earlier: string, now: string): string {
  return `${duration((Date.parse(now) - Date.parse(earlier)) / 1000)} ago`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

export function behind(version: number, head: number): string {
  return version >= head ? 'at the head' : `${(head - version).toLocaleString('en-US')} behind`;
}
