import type { FunctionComponent, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Caller } from '../../../shared/runtime/access.js';
import type { Overview } from '../overview.js';
import { printable } from '../words.js';
import { token } from './api.js';
import { Account, SignIn } from './parts/account.js';
import { Navigation } from './parts/navigation.js';
import { NoticeBar } from './parts/notice.js';
import { verdictOf, VerdictBox } from './parts/verdict.js';
import { useReading, useSecondsOld } from './reading.js';
import { useRoute, withQuery, type Params } from './route.js';
import { SessionContext, type Notice } from './session.js';
import { CompareView } from './views/compare.js';
import { DeadLettersView } from './views/dead-letters.js';
import { FindingsView } from './views/findings.js';
import { HaltsView } from './views/halts.js';
import { OverviewView } from './views/overview.js';
import { RecordsView } from './views/records.js';
import { SourceView } from './views/source.js';

/** Answers come every second, and one may take as long again. */
const OUT_OF_DATE_AFTER_MS = 4000;

const VIEWS = new Map<string, FunctionComponent<{ params: Params }>>([
  ['source', SourceView],
  ['halts', HaltsView],
  ['records', RecordsView],
  ['compare', CompareView],
  ['findings', FindingsView],
  ['dead-letters', DeadLettersView],
]);

/** Nothing that one token has seen stays on the page for the next. */
export function App(): VNode {
  const [signIns, setSignIns] = useState(0);
  return <Console key={signIns} onTokenChange={() => setSignIns(signIns + 1)} />;
}

function Console({ onTokenChange }: { onTokenChange: () => void }): VNode {
  const { view, params } = useRoute();
  const [revision, setRevision] = useState(0);
  const [dialog, open] = useState<VNode | undefined>(undefined);
  const [notice, setNotice] = useState<Notice | undefined>(undefined);

  const focus = view === 'halts' ? 'risk' : view === 'source' ? params.source : undefined;
  const reading = useReading<Overview>(withQuery('overview', { source: focus }), {
    isLive: true,
    revision,
    carriesOver: true,
  });
  const isRefused = reading.failure !== undefined && [401, 403].includes(reading.failure.status);
  const overview = isRefused ? undefined : reading.value;
  // Asked again whenever the services come or go, since the first try may have found none.
  const who = useReading<Caller>('me', {
    revision: Number(reading.failure === undefined && overview?.ok),
  });
  const me = who.failure === undefined ? who.value : undefined;
  const [openedMs] = useState(() => performance.now());
  const verdict = verdictOf(
    reading,
    useSecondsOld(reading.askedMs ?? openedMs, OUT_OF_DATE_AFTER_MS),
  );

  useEffect(() => {
    const parts = [verdict.alarm, params.key, params.source, view, 'controlfeed'];
    document.title = printable(
      parts.filter((part) => part !== undefined && part !== '').join(' · '),
    );
  });
  useEffect(() => open(undefined), [view]);

  const report = (news: Notice): void => {
    setNotice(news);
    setRevision((last) => last + 1);
  };
  const View = VIEWS.get(view) ?? OverviewView;
  return (
    <>
      <header>
        <h1>controlfeed</h1>
        {overview && (
          <Navigation
            overview={overview}
            view={View === OverviewView ? '' : view}
            source={params.source}
          />
        )}
        {(!isRefused || token.get() !== '') && (
          <Account
            me={me}
            refusal={!isRefused && who.failure?.status === 401 ? who.failure.error : undefined}
            onTokenChange={onTokenChange}
          />
        )}
      </header>
      <main tabIndex={-1}>
        <VerdictBox verdict={verdict} isBrief={View !== OverviewView} />
        {isRefused && <SignIn onTokenChange={onTokenChange} />}
        {overview && (
          <SessionContext.Provider
            value={{ overview, me, mayAct: me?.role === 'operator', revision, open, report }}
          >
            <div id="picture" class={verdict.isOld ? 'old' : undefined}>
              <View params={params} />
            </div>
            {dialog}
          </SessionContext.Provider>
        )}
        <NoticeBar notice={notice} onDismiss={() => setNotice(undefined)} />
      </main>
    </>
  );
}
