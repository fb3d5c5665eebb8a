import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { compileFunction } from 'node:vm';
import ts from 'typescript';

const ROOT = resolve(import.meta.dirname, '../..');
const requirePackage = createRequire(import.meta.url);

export interface Edit {
  /** From the repository's root. */
  readonly file: string;
  /** Must occur in the file exactly once. */
  readonly from: string;
  readonly to: string;
}

/** By source text, so that a file that was not edited is compiled only once. */
const compiled = new Map<string, ReturnType<typeof compileFunction>>();

/** Loads a private copy of the simulation and all that it imports, with edits that touch no file. */
export function loadMutant(edits: readonly Edit[]): typeof import('./simulate.js') {
  const modules = new Map<string, object>();
  const unused = new Set(edits);

  const load = (path: string): object => {
    const loaded = modules.get(path);
    if (loaded !== undefined) return loaded;

    let source = readFileSync(path, 'utf8');
    for (const edit of edits.filter(({ file }) => resolve(ROOT, file) === path)) {
      const parts = source.split(edit.from);
      if (parts.length !== 2) {
        throw new Error(`${edit.file} has ${parts.length - 1} matches, not 1, for: ${edit.from}`);
      }
      source = parts.join(edit.to);
      unused.delete(edit);
    }

    const exports = {};
    modules.set(path, exports);
    compile(source, path)(exports, (name: string) =>
      name.startsWith('.')
        ? load(resolve(dirname(path), name.replace(/\.js$/, '.ts')))
        : requirePackage(name),
    );
    return exports;
  };

  const simulation = load(resolve(import.meta.dirname, 'simulate.ts'));
  for (const { file } of unused) throw new Error(`the simulation does not load ${file}`);
  return simulation as typeof import('./simulate.js');
}

function compile(source: string, filename: string) {
  const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2023 };
  const run =
    compiled.get(source) ??
    compileFunction(ts.transpile(source, compilerOptions), ['exports', 'require'], { filename });
  compiled.set(source, run);
  return run;
}
