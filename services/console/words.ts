/** Phrases that the command and the page share. This file runs in both, so it imports only types. */
import type { Halt, LookUp } from '../../shared/sources/index.js';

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

/** Text from files and servers is shown as text: none of it can move the cursor, fake a line or reorder one. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function utc(iso: string): string {
  return `${iso.slice(0, 19).replace('T', ' ')} UTC`;
}

/** What a key of the source `risk` is about. */
export function controlled(key: string): string {
  return key.replace(/^security:/, '').replace(/^account:/, 'Account ');
}

/** A warning, unless the gateway knows what a control names. */
export function unlessKnown(
  kind: 'security' | 'account',
  { name, isKnown, near }: LookUp,
): string | undefined {
  if (isKnown === true) return undefined;
  if (isKnown === undefined)
    return `The gateway cannot tell yet whether there is ${kind === 'account' ? 'an' : 'a'} ${kind} ${name}.`;
  return `There is no ${kind} ${name}.${near.length === 0 ? '' : ` Did you mean ${near.join(' or ')}?`}`;
}

export function sinceWhen({ since, isPruned }: Halt): string {
  return isPruned ? `${utc(since)} or earlier` : utc(since);
}

/** After a prune, all that is known is who made the oldest entry that is kept. */
export function byWhom({ actor, isPruned }: Halt): string {
  return isPruned ? `${actor} or someone before` : actor;
}

export function why({ kind, reason, reasonBy }: Halt): string {
  if (reason === undefined)
    return kind === 'withheld' ? 'its last change is a dead letter' : 'no reason was given';
  return reasonBy === undefined ? reason : `${reason} (says ${reasonBy})`;
}

export function describeHalt(halt: Halt): string {
  return `${controlled(halt.key)} is ${halt.kind}, since ${sinceWhen(halt)}, by ${byWhom(halt)}: ${why(halt)}`;
}
