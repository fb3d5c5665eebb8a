import type { ComponentChildren, VNode } from 'preact';
import type { Stage } from '../../diagnosis/index.js';
import type { SourceSummary, Standing } from '../../overview.js';
import { ago, behind, counted, duration } from '../../words.js';
import { link } from '../route.js';
import { versionOf } from './list.js';

const MAX_REPLICAS_SHOWN = 4;

type Content = readonly [main: string, ...notes: ComponentChildren[]];

/** One source, from commit to every replica. */
export function Pipeline({ summary }: { summary: SourceSummary }): VNode {
  const { source, url, standing, levels, blocker, lateSeconds } = summary;
  const card = (
    title: string,
    stages: Stage[],
    content: Content | undefined,
    more?: VNode,
  ): VNode => {
    const [main, ...notes] = content ?? ['Unknown'];
    const found = stages.map((stage) => levels[stage]);
    const level = found.includes('error') ? 'error' : found.find((one) => one !== undefined);
    const blocks = blocker !== undefined && stages.includes(blocker);
    return (
      <li
        key={title}
        class={`stage ${level ?? (content === undefined ? 'unknown' : 'ok')} ${blocks ? 'blocker' : ''}`}
      >
        {blocks && <span class="badge">Stuck here</span>}
        <h3>{title}</h3>
        <strong>{main}</strong>
        {notes.map((note) => note !== false && <small>{note}</small>)}
        {more}
      </li>
    );
  };
  return (
    <section data-source={source} class={lateSeconds === undefined ? undefined : 'old'}>
      <h2>
        <a href={link('source', { source })}>{source}</a> <small>{url}</small>{' '}
        {lateSeconds !== undefined && (
          <span class="tag">Out of date: no answer for {duration(lateSeconds)}</span>
        )}
      </h2>
      <ol class="pipeline">
        {card('Commit', ['service', 'database'], commit(summary))}
        {card('Outbox', ['outbox'], standing && outbox(standing))}
        {card('Journal', ['journal'], standing && journal(source, standing))}
        {card('Stream', ['stream'], stream(summary))}
        {card(
          'Replicas',
          ['replica'],
          standing && replicas(standing),
          standing && <Replicas source={source} standing={standing} />,
        )}
        {standing?.lake && card('Lake', ['lake'], lake(standing.lake, standing.head.version))}
        {card('Verified', ['verified'], standing && verified(source, standing))}
      </ol>
    </section>
  );
}

function commit({ url, stream, standing }: SourceSummary): Content | undefined {
  if (url === undefined) return undefined;
  if (stream === undefined) return ['No answer', 'from the service'];
  return standing === undefined ? ['Not ready', 'the database'] : ['Up', 'takes writes'];
}

function outbox({ outbox: { rows, fault } }: Standing): Content {
  return [counted(rows, 'row'), fault === undefined ? 'waiting' : 'stalled'];
}

function journal(source: string, { head, deadLetters }: Standing): Content {
  const letters = (
    <a href={link('dead-letters', { source })}>{counted(deadLetters, 'dead letter')}</a>
  );
  return [versionOf(head.version), `epoch ${head.epoch}`, deadLetters > 0 && letters];
}

function stream({ stream: status, standing }: SourceSummary): Content | undefined {
  if (status === undefined) return undefined;
  const { version, fault } = status;
  if (fault !== undefined) return ['Down'];
  return version === null || standing === undefined
    ? ['Up']
    : [versionOf(version), behind(version, standing.head.version)];
}

function replicas({ readyCount, replicaCount }: Standing): Content {
  return [replicaCount === 0 ? 'None' : `${readyCount} of ${replicaCount} ready`];
}

function Replicas({ source, standing }: { source: string; standing: Standing }): VNode {
  const shown = standing.replicas
    .filter(({ contact }) => contact !== 'gone')
    .slice(0, MAX_REPLICAS_SHOWN);
  const rest = standing.replicaCount - shown.length;
  return (
    <>
      {shown.map((replica) => (
        <p key={replica.id} class={`replica ${replica.level ?? 'ok'}`}>
          <b>{stateOf(replica)}</b> {replica.id} <small>{notesOn(replica, standing)}</small>
        </p>
      ))}
      {rest > 0 && (
        <small>
          <a href={link('source', { source })}>and {rest} more</a>
        </small>
      )}
    </>
  );
}

type Replica = Standing['replicas'][number];

export function stateOf({ contact, state }: Replica): string {
  return contact === 'probing' ? (state ?? contact) : contact;
}

export function notesOn(replica: Replica, { head }: Standing): string {
  const { contact, position } = replica;
  const notes = [
    position && `${versionOf(position.version)}, ${behind(position.version, head.version)}`,
    contact !== 'probing' && `silent for ${duration(replica.silentSeconds)}`,
    replica.lake && 'writes the lake',
    replica.streaming === false && 'no consumer',
  ];
  return notes.filter((note) => typeof note === 'string').join(', ');
}

function lake(
  { version, deltaVersion, writers, fault }: NonNullable<Standing['lake']>,
  head: number,
): Content {
  return [
    versionOf(version),
    behind(version, head),
    deltaVersion !== undefined && `Delta version ${deltaVersion}`,
    fault !== undefined && 'failing',
    writers === 0 && 'no writer',
  ];
}

function verified(
  source: string,
  { time, verified: { version, succeededAt }, findings }: Standing,
): Content {
  return [
    versionOf(version),
    succeededAt === undefined ? 'no run yet' : ago(succeededAt, time),
    findings > 0 && <a href={link('findings', { source })}>{counted(findings, 'finding')}</a>,
  ];
}
