import type { Finding } from '../../../shared/evidence/index.js';
import type { JournalEntry } from '../../../shared/feed/index.js';
import type { Picture } from '../diagnosis/index.js';
import { call, keepToken } from './api.js';
import { button, element, find, show } from './dom.js';
import { pipeline, verdict } from './pipeline.js';
import * as lists from './lists.js';

const REFRESH_INTERVAL_MS = 1000;

const tokenInput = find('#sign-in input', HTMLInputElement);
const sourceInput = find('#history select', HTMLSelectElement);
const keyInput = find('#history input', HTMLInputElement);

const actions: lists.Actions = {
  act: (act, finding) => void actOn(act, finding),
  showHistory(source, key) {
    sourceInput.value = source;
    keyInput.value = key;
    void loadHistory(source, key, []).then(() => keyInput.scrollIntoView({ block: 'center' }));
  },
};

async function refresh(): Promise<void> {
  const answer = await call<Picture>('GET', 'status');
  // An old picture must never pass for a live one.
  find('#picture', HTMLElement).classList.toggle('old', 'error' in answer);
  if ('error' in answer) {
    const title = [401, 403].includes(answer.status) ? 'Enter a token' : 'No live picture';
    show('#verdict', element('div', 'verdict error', element('h2', '', title), answer.error));
    document.title = `${title} · controlfeed`;
    return;
  }

  const picture = answer.value;
  const readable = picture.sources.filter((view) => 'head' in view);
  document.title = picture.ok ? 'controlfeed' : 'Stuck · controlfeed';
  show('#freshness', new Text(`Updated ${new Date().toLocaleTimeString()}`));
  show('#verdict', verdict(picture));
  show('#sources', ...picture.sources.map((view) => pipeline(view, picture.problems)));
  show('#findings', ...lists.findings(readable, actions));
  show('#dead-letters', ...lists.deadLetters(readable, actions));
  show('#quarantines', ...lists.quarantines(readable));
  show('#history select', ...picture.sources.map(({ source }) => new Option(source)));
}

async function actOn(act: 'resume' | 'adopt', { source, id, key }: Finding): Promise<void> {
  const question = `Make the business row of ${JSON.stringify(key)} the truth, and send it to every replica?`;
  if (act === 'adopt' && !confirm(question)) return;
  const answer = await call('POST', `findings/${source}/${id}/${act}`);
  const done = `${act === 'adopt' ? 'Adopted' : 'Resumed'} ${id}.`;
  const notice = find('#notice', HTMLElement);
  notice.className = 'error' in answer ? 'error' : 'ok';
  notice.replaceChildren(
    'error' in answer ? `Could not ${act} ${id}: ${answer.error}` : done,
    button('Dismiss', () => notice.replaceChildren(), 'link'),
  );
}

let historyRequests = 0;

async function loadHistory(source: string, key: string, before: JournalEntry[]): Promise<void> {
  const request = ++historyRequests;
  const after = (entries: JournalEntry[]): string =>
    `history?${new URLSearchParams({ source, key, after: String(entries.at(-1)?.version ?? 0) }).toString()}`;
  const page = await call<{ entries: JournalEntry[] }>('GET', after(before));
  const entries = 'error' in page ? before : [...before, ...page.value.entries];
  // A page that is cut short by size looks like the last one.
  const next = 'error' in page ? page : await call<{ entries: unknown[] }>('GET', after(entries));
  if (request !== historyRequests) return;

  const place = find('#entries', HTMLElement);
  if ('error' in next) {
    place.replaceChildren(element('p', 'verdict error', next.error));
    return;
  }
  place.replaceChildren(lists.history(entries));
  if (next.value.entries.length > 0) {
    place.append(button('Show newer entries', () => void loadHistory(source, key, entries)));
  }
}

function onSubmit(selector: string, handle: () => void): void {
  find(selector, HTMLFormElement).addEventListener('submit', (event) => {
    event.preventDefault();
    handle();
  });
}

onSubmit('#sign-in', () => {
  keepToken(tokenInput.value.trim());
  tokenInput.value = '';
});
onSubmit('#history form', () => actions.showHistory(sourceInput.value, keyInput.value));

for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_INTERVAL_MS));
}
