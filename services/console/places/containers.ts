/** The services of the Helm chart, and those of compose.yaml. */
import type { Symptom } from '../diagnosis/problem.js';
import {
  argumentsOf,
  hostOf,
  needsOperator,
  WITH_TOKEN,
  type Advice,
  type Place,
} from './place.js';

export interface Release {
  readonly namespace: string;
  readonly name: string;
  /** What the names of its objects begin with. */
  readonly prefix: string;
}

export function underHelm({ namespace, name, prefix }: Release): Place {
  const kubectl = `kubectl -n ${namespace}`;
  const inConsole = `deploy/${prefix}-console --`;
  const runJob = (job: string): string =>
    `${kubectl} create job --from=cronjob/${prefix}-${job} ${job}-$(date +%s)`;
  const describe = (component?: string): string =>
    `${kubectl} describe pods -l app.kubernetes.io/instance=${name}${component === undefined ? '' : `,app.kubernetes.io/component=${component}`}`;

  const advise = ({ mend, command, target }: Symptom): Advice => {
    const args = argumentsOf(command);
    if (target !== undefined && 'replica' in target)
      return {
        mend,
        command: `${kubectl} ${target.act === 'restart' ? 'delete pod' : 'logs'} ${hostOf(target)}`,
      };
    if (args?.startsWith('reconcile') === true)
      return { mend, command: runJob(args.includes('--full') ? 'reconciler-full' : 'reconciler') };
    if (target !== undefined && 'service' in target) {
      const service =
        target.url === undefined ? '' : new URL(target.url).hostname.replace(/(-all)?(\..*)?$/, '');
      const component = service.startsWith(`${prefix}-`)
        ? service.slice(prefix.length + 1)
        : target.service;
      return { mend: `${mend} This says how its pods are:`, command: describe(component) };
    }
    if (target !== undefined)
      return {
        mend: 'Bring that server back, and the services reconnect by themselves. If the chart runs it, this says how its pod is:',
        command: describe(),
      };
    if (args === undefined) return { mend, command };
    if (args === 'migrate')
      return {
        mend: `${mend} The chart's migration job does this at each \`helm upgrade\`. Its last run said:`,
        command: `${kubectl} logs -l app.kubernetes.io/instance=${name},app.kubernetes.io/component=migrate`,
      };
    if (!needsOperator(args)) return { mend, command: `${kubectl} exec ${inConsole} ${command}` };
    // An argument would put the token in the cluster's audit log.
    const reading = `sh -c 'CONTROLFEED_TOKEN=$(cat) ${command}'`;
    return {
      mend: `${mend} ${WITH_TOKEN}`,
      command: `echo "$CONTROLFEED_TOKEN" | ${kubectl} exec -i ${inConsole} ${reading}`,
    };
  };
  return { runs: () => true, advise };
}

export const UNDER_COMPOSE: Place = {
  runs: () => true,
  advise({ mend, command, target }) {
    if (target !== undefined && 'replica' in target)
      return {
        mend,
        command: `docker ${target.act === 'restart' ? 'restart' : 'logs --tail 50'} ${hostOf(target)}`,
      };
    if (target !== undefined)
      return 'service' in target
        ? { mend, command: `docker compose restart ${target.service}` }
        : {
            mend: 'Start that server, and the services reconnect by themselves.',
            command: 'docker compose up --detach',
          };
    const args = argumentsOf(command);
    if (args === undefined) return { mend, command };
    if (args === 'migrate') return { mend, command: 'docker compose run --rm migrate' };
    if (args.startsWith('reconcile'))
      return { mend, command: `docker compose run --rm reconciler ${args}` };
    return needsOperator(args)
      ? {
          mend: `${mend} ${WITH_TOKEN}`,
          command: `docker compose exec --env CONTROLFEED_TOKEN console ${command}`,
        }
      : { mend, command: `docker compose exec console ${command}` };
  },
};
