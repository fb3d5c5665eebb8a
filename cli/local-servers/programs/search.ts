/** How to look for a program, with the defaults filled in. */
export interface Search {
  /** Holds the settings and PATH, and is what the program's own environment is made from. */
  readonly env: NodeJS.ProcessEnv;
  /** Is told of each step that takes a while. */
  readonly report: (message: string) => void;
  readonly signal?: AbortSignal;
  /** The only major version that will do. */
  readonly major?: string;
}

export function withDefaults(options: Partial<Search>): Search {
  const { env = process.env, report = () => undefined, signal, major } = options;
  return { env, report, signal, major };
}
