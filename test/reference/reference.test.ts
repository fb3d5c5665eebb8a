/** `npm run docs` runs this with `--update`, which writes the pages. */
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runWholeProduct } from '../support/whole-product.js';
import { fillersOf } from './fillers.js';
import { holesIn, render } from './template.js';

const FOLDER = 'test/reference/templates';

test('the generated reference says what the code does, and leaves nothing out', async () => {
  const fillers = fillersOf(await runWholeProduct());
  const templates = readdirSync(FOLDER).map((name) => ({
    name,
    text: readFileSync(`${FOLDER}/${name}`, 'utf8'),
  }));

  const holes = templates.flatMap(({ text }) => holesIn(text));
  const unlisted = Object.entries(fillers).flatMap(([kind, { names = [] }]) =>
    names
      .filter((name) => !holes.some((hole) => hole.kind === kind && hole.argument === name))
      .map((name) => `{{${kind} ${name}}}`),
  );
  expect.soft(unlisted, `add these to a page in ${FOLDER}`).toEqual([]);

  for (const { name, text } of templates) {
    const page = await render(name, text, fillers);
    await expect(page, 'run `npm run docs`').toMatchFileSnapshot(`../../docs/reference/${name}`);
  }
});
