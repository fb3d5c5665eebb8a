import { cp, mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runProgram } from './program.js';

const WORKDIR = '/app';

/** What the Dockerfile's last stage holds, in a folder, and how it is started. */
export interface Image {
  readonly folder: string;
  readonly env: Record<string, string>;
  entrypoint: string[];
  user?: string;
}

/** Where a path of the container is on this machine. */
export function pathIn(image: Image, path: string) {
  if (!path.startsWith(`${WORKDIR}/`)) throw new Error(`${path} is outside ${WORKDIR}`);
  return path.replace(WORKDIR, image.folder);
}

/**
 * Carries out the Dockerfile with no container engine: each stage is a folder under `root`, and this
 * Node stands for the base image. An instruction that it does not know is an error.
 */
export async function buildImage(root: string): Promise<Image> {
  const inContext = await readContext();
  const stages = new Map<string, Image>();
  let stage!: Image;
  for (const line of await linesOf('Dockerfile')) {
    const [instruction, ...words] = line.split(/ +/) as [string, ...string[]];
    const rest = words.join(' ');
    switch (instruction) {
      case 'FROM': {
        const name = words[2] ?? 'last';
        const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
        stages.set(name, (stage = { folder: join(root, name), env, entrypoint: [] }));
        await mkdir(stage.folder);
        break;
      }
      case 'WORKDIR':
        if (rest !== WORKDIR) throw new Error(`every stage must work in ${WORKDIR}`);
        break;
      case 'COPY': {
        const from = words[0]!.startsWith('--from=') ? words.shift()!.slice(7) : undefined;
        // Files here belong to whoever runs the test.
        if (words[0]!.startsWith('--chown=')) words.shift();
        const target = words.pop()!;
        for (const source of words) {
          const to = join(stage.folder, target, target.endsWith('/') ? source : '');
          if (from === undefined) {
            if (!inContext(source)) throw new Error(`.dockerignore leaves out ${source}`);
            await cp(source, to, { recursive: true, filter: inContext });
          } else {
            const path = source.replace(WORKDIR, stages.get(from)!.folder);
            await cp(path, to, { recursive: true, verbatimSymlinks: true });
          }
        }
        break;
      }
      case 'RUN':
        await runProgram('sh', ['-c', rest], {
          cwd: stage.folder,
          env: { ...npmEnvironment(), ...stage.env },
        });
        break;
      case 'ENV': {
        const [name, value] = rest.split('=') as [string, string];
        stage.env[name] = value.replace(WORKDIR, stage.folder).replace('$PATH', stage.env.PATH!);
        break;
      }
      case 'ENTRYPOINT':
        stage.entrypoint = JSON.parse(rest);
        break;
      case 'USER':
        stage.user = rest;
        break;
      case 'ARG':
      case 'CMD':
      case 'EXPOSE':
        break;
      default:
        throw new Error(`cannot carry out: ${line}`);
    }
  }
  return stage;
}

/** This machine's way to the registry, without what ties an `npm run` to the checkout. */
function npmEnvironment() {
  const tied = /^(npm_(package|lifecycle)_.*|npm_config_local_prefix|NODE_ENV|NODE_PATH)$/;
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !tied.test(name))),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  };
}

/** Reads a .dockerignore that leaves out everything, lets some names in, and leaves out suffixes. */
async function readContext() {
  const [first, ...rules] = await linesOf('.dockerignore');
  const names = rules.flatMap((rule) => /^!([\w.-]+)$/.exec(rule)?.[1] ?? []);
  const suffixes = rules.flatMap((rule) => /^\*\*\/\*([\w.]+)$/.exec(rule)?.[1] ?? []);
  if (first !== '*' || names.length + suffixes.length < rules.length) {
    throw new Error('.dockerignore has a rule that this cannot follow');
  }
  return (path: string) =>
    names.includes(path.split('/')[0]!) && !suffixes.some((suffix) => path.endsWith(suffix));
}

async function linesOf(path: string) {
  const lines = (await readFile(path, 'utf8')).split('\n');
  return lines.filter((line) => line !== '' && !line.startsWith('#'));
}
