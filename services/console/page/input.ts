/** Two rules for the whole page, about the keyboard and the mouse. */

/** A browser drops the focus when its element is moved or removed. It goes back, or to the nearest place that is left. */
export function keepFocus(): void {
  let path: HTMLElement[] = [];
  document.addEventListener('focusin', (event) => {
    path = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  document.addEventListener('pointerdown', () => (path = []));
  new MutationObserver(() => {
    if (document.activeElement !== document.body || path.length === 0) return;
    const left = path.filter((element) => element.isConnected);
    const heir =
      left[0] === path[0] ? left[0] : left.find((element) => element.hasAttribute('tabindex'));
    (heir ?? document.querySelector('main'))?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}

/** By the second click of a double one, a dialog may have opened or closed, and another button be under the pointer. */
export function ignoreSecondClicks(): void {
  let beganOnButton = false;
  const onClick = (event: MouseEvent): void => {
    if (event.detail <= 1) {
      beganOnButton = event.target instanceof Element && event.target.closest('button') !== null;
    } else if (beganOnButton) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  document.addEventListener('click', onClick, { capture: true });
  // Or the second press would take the focus from where the first has put it.
  document.addEventListener('mousedown', (event) => {
    if (event.detail > 1 && beganOnButton) event.preventDefault();
  });
}
