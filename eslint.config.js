import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const services = [
  'account-outbox-publisher',
  'refdata-outbox-publisher',
  'control-feed-subscriber',
  'reconciler',
  'console',
];

/** What each folder of `shared` may import, besides `base`. Imports run one way, up this list. */
const sharedLayers = {
  base: [],
  feed: [],
  evidence: ['feed'],
  runtime: [],
  sql: ['feed', 'runtime'],
  jetstream: ['feed', 'runtime'],
  client: ['feed', 'runtime'],
  lake: ['feed', 'runtime'],
  schema: ['feed', 'sql'],
  table: ['feed', 'evidence', 'runtime', 'sql', 'schema'],
  journal: ['feed', 'evidence', 'runtime', 'sql', 'schema'],
  history: ['feed', 'evidence', 'sql', 'schema', 'journal'],
  archive: ['feed', 'evidence', 'runtime', 'lake'],
  outbox: ['feed', 'evidence', 'runtime', 'sql', 'schema', 'table', 'journal'],
  publisher: [
    'feed',
    'evidence',
    'runtime',
    'sql',
    'schema',
    'table',
    'journal',
    'history',
    'outbox',
    'jetstream',
  ],
  traderx: ['feed', 'runtime', 'sql', 'schema', 'table', 'journal', 'outbox', 'publisher'],
  sources: ['feed', 'runtime', 'traderx'],
};

const folders = (names, message) => ({ regex: `^\\.\\./(.*/)?(${names.join('|')})/`, message });
const nats = { regex: '^nats(/|$)', message: 'Only shared/jetstream imports nats.' };
const drivers = { regex: '^(pg|mysql2)(/|$)', message: 'Only shared/sql imports a driver.' };
const io = { regex: '^node:(?!crypto$|buffer$)', message: 'This code is pure: it does no I/O.' };
const engineInternals = {
  regex: '/shared/(?!runtime/)\\w+/(?!(index|public)\\.js$)',
  message: 'Use the engine through its index files.',
};

const restrict = (files, patterns) => ({
  files,
  ignores: ['**/*.test.ts'],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

const serviceRules = (name) => [
  nats,
  drivers,
  engineInternals,
  folders(['cli', ...services.filter((other) => other !== name)], 'A service imports only shared.'),
];

const importRules = [
  ...Object.entries(sharedLayers).map(([name, allowed]) => {
    const may = [...new Set([name, 'base', ...allowed])];
    const others = Object.keys(sharedLayers).filter((other) => !may.includes(other));
    return restrict(
      [`shared/${name}/**`],
      [
        folders(['cli', 'services', ...others], `shared/${name} may import: ${may}.`),
        ...(name === 'jetstream' ? [] : [nats]),
        ...(name === 'sql' ? [] : [drivers]),
        ...(['feed', 'evidence'].includes(name) ? [io] : []),
      ],
    );
  }),
  ...services.map((name) => restrict([`services/${name}/**`], serviceRules(name))),
  restrict(
    ['services/control-feed-subscriber/{*.ts,subscription/**,replica/**,library/**,cache/**}'],
    [
      ...serviceRules('control-feed-subscriber'),
      folders(
        [
          'sql',
          'schema',
          'table',
          'journal',
          'history',
          'outbox',
          'publisher',
          'traderx',
          'gateway',
        ],
        'A subscriber loads no database code.',
      ),
      { regex: '^\\./gateway/', message: 'A subscriber loads no database code.' },
    ],
  ),
  restrict(['cli/**'], [nats, drivers, engineInternals]),
];

/** Signal 0 only asks, and a process may end itself. */
const signalById = {
  selector:
    'CallExpression[callee.object.name=process][callee.property.name=kill][arguments.length>0]' +
    ':not([arguments.1.value=0], [arguments.0.object.name=process])',
  message: "An id may be a stranger's. Use the child's own kill, signalProcess or signalOwn.",
};
const silentCatch = {
  selector: 'CatchClause[param=null]',
  message: 'Keep the cause, or rethrow what is not the failure that you expect.',
};

export default defineConfig(
  { ignores: ['dist/', 'examples/dist/', '.controlfeed/'] },
  js.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/consistent-type-assertions': ['error', { assertionStyle: 'never' }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    // Tests need no annotations, so the rules about `any` do not apply. Floating promises do.
    files: ['test/**/*.ts', 'bench/**/*.ts', '**/*.test.ts'],
    rules: Object.fromEntries(
      [
        'consistent-type-assertions',
        'explicit-function-return-type',
        'no-explicit-any',
        'no-non-null-assertion',
        'no-unsafe-argument',
        'no-unsafe-assignment',
        'no-unsafe-call',
        'no-unsafe-member-access',
        'no-unsafe-return',
        'require-await',
        'restrict-plus-operands',
        'restrict-template-expressions',
      ].map((rule) => [`@typescript-eslint/${rule}`, 'off']),
    ),
  },
  {
    ignores: ['cli/local-servers/process/signals.ts', 'test/support/signal.ts'],
    rules: { 'no-restricted-syntax': ['error', signalById, silentCatch] },
  },
  {
    files: ['test/**', 'bench/**', 'scripts/**', '**/*.test.ts'],
    ignores: ['test/support/signal.ts'],
    rules: { 'no-restricted-syntax': ['error', signalById] },
  },
  importRules,
);
