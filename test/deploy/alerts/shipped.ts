/** The rule file and the dashboard as they ship, and the names in their queries. */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

export interface Rule {
  alert: string;
  expr: string;
  for?: string;
  labels: { severity: string };
  annotations: Record<string, string>;
}

const shipped = (name: string) =>
  fileURLToPath(new URL(`../../../deploy/k8s/files/${name}`, import.meta.url));

export const RULES_PATH = shipped('alerts.yaml');
export const RULES_TEXT = readFileSync(RULES_PATH, 'utf8');
export const GROUPS: { name: string; rules: Rule[] }[] = parse(RULES_TEXT).groups;
export const RULES = GROUPS.flatMap(({ rules }) => rules);
export const DASHBOARD = JSON.parse(readFileSync(shipped('dashboard.json'), 'utf8'));

const LABEL_LIST = /\b(?:by|without|on|ignoring)\s*\(([^)]*)\)/g;
const OPERATORS = ['and', 'or', 'unless', 'offset'];

/** Every selector, with its braces if it has any. */
export function selectorsIn(query: string): string[] {
  const bare = query.replace(LABEL_LIST, '').replace(/\[[^\]]*\]/g, '');
  // A name is a metric's unless it is an operator, or a function that a bracket follows.
  return [...bare.matchAll(/\b[a-z_][\w:]*\b(?!\s*\()(?:\{[^}]*\})?|\{[^}]*\}/gi)]
    .map(([selector]) => selector)
    .filter((selector) => !OPERATORS.includes(selector));
}

/** The labels that a query groups or joins by. */
export function groupingLabelsIn(query: string): string[] {
  return [...query.matchAll(LABEL_LIST)].flatMap(([, list]) => list!.match(/\w+/g) ?? []);
}

/** `Name label=value…`, without the prefix that every name has. */
export function describeAlert({ alertname, ...labels }: Record<string, string>): string {
  const shown = ['source', 'component', 'reason', 'cause', 'class'].filter((l) => l in labels);
  return [alertname!.replace('Controlfeed', ''), ...shown.map((l) => `${l}=${labels[l]}`)].join(
    ' ',
  );
}
