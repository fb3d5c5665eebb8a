import type { Symptom, Target } from '../diagnosis/problem.js';
import type { Survey } from '../survey.js';

export type Advice = Pick<Symptom, 'mend' | 'command'>;

/** What runs the services. It puts a symptom's advice in commands that work there. */
export interface Place {
  /** A command may have been pointed at other services than these. */
  runs(survey: Survey): boolean;
  advise(symptom: Symptom): Advice;
}

export const ANYWHERE: Place = {
  runs: () => true,
  advise: ({ mend, command, target }) => ({
    mend:
      target !== undefined && 'replica' in target
        ? `${mend} This shows what it last reported:`
        : mend,
    command,
  }),
};

/** What follows `controlfeed`, if it is one of our commands. */
export function argumentsOf(command: string): string | undefined {
  return /^controlfeed (.*)/.exec(command)?.[1];
}

export const WITH_TOKEN = "It needs an operator's token in CONTROLFEED_TOKEN.";

export function needsOperator(args: string): boolean {
  return /^(adopt|resume|resync|epoch) /.test(args);
}

/** Unless it is given one, a replica's id is its host's name and a random suffix. */
export function hostOf({ replica }: Extract<Target, { replica: string }>): string {
  return replica.replace(/-[0-9a-f]{8}$/, '').replace(/^-+/, '');
}
