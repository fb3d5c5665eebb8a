import { createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Caller } from '../../../shared/runtime/access.js';
import type { Overview } from '../overview.js';

export interface Notice {
  readonly tone: 'ok' | 'warning' | 'error';
  readonly lines: readonly string[];
}

export interface Session {
  readonly overview: Overview;
  readonly me: Caller | undefined;
  readonly mayAct: boolean;
  /** Rises after each action, so that every view reads again. */
  readonly revision: number;
  /** A dialog outlives the row that it was opened from. */
  readonly open: (dialog: VNode | undefined) => void;
  readonly report: (notice: Notice) => void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (session === undefined) throw new Error('a view is drawn only inside a session');
  return session;
}
