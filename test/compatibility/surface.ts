import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { ERROR_STATUS } from '../../shared/base/index.js';
import { runCommand } from '../support/command.js';
import { runWholeProduct, type Running } from '../support/whole-product.js';

/** Every public name, a line each, as the built product shows it. */
export async function readSurface() {
  const [commands, { services, settings }] = await Promise.all([
    commandsUnder([]),
    runWholeProduct(),
  ]);
  const lines = [
    ...exportsOfPackage(),
    ...commands,
    ...services.flatMap(servedBy),
    ...settings
      .flatMap(({ name, isSecret }) => [name, ...(isSecret ? [`${name}_FILE`] : [])])
      .map((name) => `setting ${name}`),
    ...Object.entries(ERROR_STATUS).map(([code, status]) => `error ${code} ${status}`),
  ];
  return [...new Set(lines)].sort();
}

function exportsOfPackage() {
  const entries = Object.entries<any>(JSON.parse(readFileSync('package.json', 'utf8')).exports)
    .filter(([, target]) => target.types !== undefined)
    .map(([subpath, target]) => ({ name: `controlfeed${subpath.slice(1)}`, file: target.types }));
  const program = ts.createProgram(
    entries.map(({ file }) => file),
    { module: ts.ModuleKind.NodeNext, types: [] },
  );
  const checker = program.getTypeChecker();

  return entries.flatMap(({ name, file }) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!)
      .flatMap((symbol) => {
        const target =
          symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
        const type = checker.getDeclaredTypeOfSymbol(target);
        const members = checker
          .getPropertiesOfType(type)
          .filter((member) =>
            member.declarations?.some((d) => !d.getSourceFile().fileName.includes('node_modules')),
          )
          .map((member) => `.${member.name.replace(/^__@(\w+)@\d+$/, '[Symbol.$1]')}`);
        return ['', ...members].map((member) => `export ${name} ${symbol.name}${member}`);
      }),
  );
}

async function commandsUnder(words: string[]): Promise<string[]> {
  const { stdout } = await runCommand([...words, '--help']);
  const [own = '', listed = ''] = stdout.split('\nCommands:\n');
  const found = ['', ...(own.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm) ?? [])].map((flag) =>
    ['command controlfeed', ...words, flag].join(' ').trimEnd(),
  );
  for (const name of listed.match(/(?<=^ {2})[a-z]+/gm) ?? []) {
    if (name !== 'help') found.push(...(await commandsUnder([...words, name])));
  }
  return found;
}

function servedBy({ name, openApi, metrics }: Running['services'][number]) {
  const lines = [];
  for (const [path, methods] of Object.entries<any>(openApi.paths)) {
    for (const [method, { parameters = [] }] of Object.entries<any>(methods)) {
      const queries = parameters.flatMap((p: any) => (p.in === 'query' ? [`?${p.name}`] : []));
      lines.push(
        ...['', ...queries].map((query) => `route ${name} ${method.toUpperCase()} ${path}${query}`),
      );
    }
  }
  const names = metrics.match(/(?<=^# TYPE )controlfeed_\w+/gm) ?? [];
  return [...lines, ...names.map((metric) => `metric ${name} ${metric}`)];
}
