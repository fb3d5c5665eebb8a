import { options, render } from 'preact';
import { printable } from '../words.js';
import { App } from './app.js';
import { ignoreSecondClicks, keepFocus } from './input.js';

// Preact never takes a string for markup. This does the same for control characters, so that no view can forget to.
// The props of a text's node are its text.
options.vnode = (node: { props: unknown }) => {
  if (typeof node.props === 'string') node.props = printable(node.props);
};

keepFocus();
ignoreSecondClicks();
render(<App />, document.body);
