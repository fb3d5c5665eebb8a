/** Fills a template's `{{kind argument}}` holes with what the code says. */
import { format, resolveConfig } from 'prettier';

/** One kind of hole. If it lists its `names`, each of them must have a hole in some page. */
export interface Filler {
  readonly names?: readonly string[];
  fill(argument: string): string;
}

export function fillerOf(texts: ReadonlyMap<string, string>): Filler {
  return {
    names: [...texts.keys()],
    fill(name) {
      const text = texts.get(name);
      if (text === undefined) throw new Error(`the code has no ${name}`);
      return text;
    },
  };
}

export const holesIn = (template: string) =>
  [...template.matchAll(/\{\{(\w+) ?([^}]*)\}\}/g)].map(([hole, kind, argument]) => ({
    hole,
    kind: kind!,
    argument: argument!,
  }));

export async function render(name: string, template: string, fillers: Record<string, Filler>) {
  let page = `<!-- Made by \`npm run docs\` from the code and test/reference/templates/${name}. -->\n\n${template}`;
  for (const { hole, kind, argument } of holesIn(template)) {
    page = page.replace(hole, () => fillers[kind]!.fill(argument));
  }
  return format(page, { ...(await resolveConfig(name)), parser: 'markdown' });
}

export function table(head: string[], rows: string[][]) {
  const line = (cells: string[]) =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

export const capitalised = (text: string) => text.replace(/^[a-z]/, (first) => first.toUpperCase());
