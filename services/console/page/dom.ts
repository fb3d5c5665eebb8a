/** A string becomes a text node, always. Nothing on the page is ever parsed as markup. */
export type Child = Node | string | false | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className !== '') made.className = className;
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

export function button(label: string, onClick: () => void, className = ''): HTMLButtonElement {
  const made = element('button', className, label);
  made.addEventListener('click', onClick);
  return made;
}

export function table(headings: string[], rows: Child[][]): HTMLTableElement {
  const row = (tag: 'th' | 'td', cells: Child[]): HTMLElement =>
    element('tr', '', ...cells.map((cell) => element(tag, '', cell)));
  return element(
    'table',
    '',
    element('thead', '', row('th', headings)),
    element('tbody', '', ...rows.map((cells) => row('td', cells))),
  );
}

export function find<Kind extends Element>(selector: string, kind: new () => Kind): Kind {
  const found = document.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`the page has no ${selector}`);
}

/** Leaves alone what has not changed, so that a selection, a scroll or a click survives a refresh. */
export function show(selector: string, ...nodes: Node[]): void {
  const place = find(selector, HTMLElement);
  for (const [at, node] of nodes.entries()) {
    const old = place.childNodes[at];
    if (old === undefined) place.append(node);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  }
  for (const extra of [...place.childNodes].slice(nodes.length)) extra.remove();
}
