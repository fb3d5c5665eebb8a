import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { cpuSecondsOf } from './figures.js';

/** A child process whose functions can be called, so that each side has its own heap and event loop. */
export class Worker {
  private readonly calls = new Map<
    number,
    { resolve(result: any): void; reject(error: Error): void }
  >();
  private lastId = 0;

  private constructor(private readonly child: ChildProcess) {
    child.on('message', ({ id, result, error }: any) => {
      if (error === undefined) this.calls.get(id)?.resolve(result);
      else this.calls.get(id)?.reject(new Error(error));
      this.calls.delete(id);
    });
    child.on('exit', (code) => {
      for (const call of this.calls.values())
        call.reject(new Error(`a worker exited with ${code}`));
    });
  }

  static async start(file: string | URL, args: string[] = [], env: NodeJS.ProcessEnv = {}) {
    const stdio = ['ignore', 2, 2, 'ipc'] as const;
    const worker = new Worker(
      fork(file, args, { execArgv: ['--expose-gc'], env, stdio: [...stdio] }),
    );
    await worker.answer(0);
    return worker;
  }

  call<T = any>(method: string, ...args: unknown[]): Promise<T> {
    const id = ++this.lastId;
    this.child.send({ id, method, args });
    return this.answer(id);
  }

  cpuSeconds() {
    return cpuSecondsOf(this.child.pid!);
  }

  async stop() {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    this.child.kill('SIGKILL');
    await once(this.child, 'exit');
  }

  private answer(id: number) {
    return new Promise<any>((resolve, reject) => this.calls.set(id, { resolve, reject }));
  }
}

/** The child's side. */
export function serve(functions: Record<string, (...args: any[]) => Promise<unknown>>) {
  process.on('message', ({ id, method, args }: any) => {
    functions[method]!(...args).then(
      (result) => process.send!({ id, result }),
      (error: unknown) => process.send!({ id, error: (error as Error).stack }),
    );
  });
  process.on('disconnect', () => process.exit());
  process.send!({ id: 0 });
}
