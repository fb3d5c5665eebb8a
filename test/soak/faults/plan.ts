import { STALENESS_BOUND_MS } from '../history.js';
import type { Random } from '../random.js';
import type { Member } from '../system/member.js';
import type { Link, System } from '../system/system.js';
import { BAD_DAYS, type BadDay } from './bad-day.js';

/** Kinds are dealt from a shuffled deck, so that no seed leaves one out for long. */
const DECK = {
  'kill service': 5,
  'kill server': 3,
  'pause service': 3,
  'pause server': 3,
  'long pause': 1,
  cut: 4,
  freeze: 4,
  'long freeze': 1,
  ...(Object.fromEntries(Object.keys(BAD_DAYS).map((kind) => [kind, 1])) as Record<BadDay, number>),
};
type Kind = keyof typeof DECK;

const ROUND_SIZES = [1, 2, 3, 4];
const MAX_DELAY_MS = 1500;
const SHORT_MS = [200, 5000] as const;
/** Long enough that reads are sent after the bound has passed and before the fault ends. */
const LONG_MS = [STALENESS_BOUND_MS + 3000, STALENESS_BOUND_MS + 6000] as const;

const BLOCKING: Kind[] = ['waiting ALTER', 'held head', 'dump', 'missing standby'];

export interface Fault {
  kind: Kind;
  target: string;
  /** From the start of its round. */
  delayMs: number;
  durationMs: number;
  /** Two faults of a round never share one of these, or the end of one would end the other. */
  holds: (Member | Link)[];
  begin(): Promise<void> | void;
  end(): Promise<void> | void;
}

export type Action = Omit<Fault, 'kind' | 'delayMs' | 'durationMs'>;
type Links = { target: string; links: Link[] };

/** Rounds of faults without end. They depend on the seed alone. Each kind first comes alone, to be measured. */
export function* planRounds(targets: System, random: Random): Generator<Fault[], never> {
  for (const kind of random.shuffle(Object.keys(DECK) as Kind[]))
    yield [drawFault(kind, targets, random, true)];
  const deck = Object.entries(DECK).flatMap(([kind, n]) => Array<Kind>(n).fill(kind as Kind));
  let round: Fault[] = [];
  let size = random.pick(ROUND_SIZES);
  for (;;) {
    for (const kind of random.shuffle(deck)) {
      const fault = drawFault(kind, targets, random);
      const clashes = round.some(({ holds }) => holds.some((held) => fault.holds.includes(held)));
      if (clashes || round.length === size) {
        yield round;
        round = [];
        size = random.pick(ROUND_SIZES);
      }
      round.push(fault);
    }
  }
}

function drawFault(kind: Kind, system: System, random: Random, isAlone = false): Fault {
  const { servers, services, links } = system;
  const gateways = services.filter(({ name }) => name.startsWith('subscriber'));
  const lasting = ([low, high]: readonly [number, number], action: Action) => ({
    ...action,
    kind,
    delayMs: random.between(0, MAX_DELAY_MS),
    durationMs: random.between(low, high),
  });
  switch (kind) {
    case 'kill service':
      return lasting(SHORT_MS, kill(random.pick(services)));
    case 'kill server':
      return lasting(SHORT_MS, kill(random.pick(servers)));
    case 'pause service':
      return lasting(SHORT_MS, suspend(random.pick(services)));
    case 'pause server':
      return lasting(SHORT_MS, suspend(random.pick(servers)));
    case 'long pause':
      return lasting(LONG_MS, suspend(random.pick(random.pick([gateways, services, servers]))));
    case 'cut':
      return lasting([0, 0], cut(drawLinks(links, random)));
    case 'freeze':
      return lasting(SHORT_MS, freeze(drawLinks(links, random)));
    case 'long freeze':
      // Only a gateway that hears from nobody has old data to be tempted by.
      return lasting(LONG_MS, freeze(linksFrom(random.pick(gateways).name, links)));
    default: {
      // Only what outlasts the bound could close a replica.
      const isLong = BLOCKING.includes(kind) && (isAlone || random.chance(1 / 3));
      const feed = random.pick(['account', 'security'] as const);
      return lasting(isLong ? LONG_MS : SHORT_MS, BAD_DAYS[kind](system, feed, random));
    }
  }
}

/** One link, all that leave a copy of a service, or all that reach a destination. */
function drawLinks(links: Link[], random: Random): Links {
  const link = random.pick(links);
  return random.pick([
    { target: `${link.from} to ${link.to}`, links: [link] },
    linksFrom(link.from, links),
    { target: `all to ${link.to}`, links: links.filter(({ to }) => to === link.to) },
  ]);
}

function linksFrom(name: string, links: Link[]): Links {
  return { target: `${name} to all`, links: links.filter(({ from }) => from === name) };
}

const kill = (member: Member): Action => ({
  target: member.name,
  holds: [member],
  begin: () => member.kill(),
  end: () => member.start(),
});

const suspend = (member: Member): Action => ({
  target: member.name,
  holds: [member],
  begin: () => member.suspend(),
  end: () => member.resume(),
});

const cut = ({ target, links }: Links): Action => ({
  target,
  holds: links,
  begin: () => links.forEach(({ proxy }) => proxy.cut()),
  end: () => undefined,
});

const freeze = ({ target, links }: Links): Action => ({
  target,
  holds: links,
  begin: () => links.forEach(({ proxy }) => proxy.freeze()),
  end: () => links.forEach(({ proxy }) => proxy.thaw()),
});
