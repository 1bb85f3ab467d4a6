import { engineOf, executionArn } from '../core/names.ts';
import type { Connection } from './connection.ts';
import type { Link } from './views.ts';

type Place = Pick<Connection, 'target' | 'settings'>;

function consoleOf(region: string, service: string): string {
  const domain = region.startsWith('cn-')
    ? 'console.amazonaws.cn'
    : region.startsWith('us-gov-')
      ? 'console.amazonaws-us-gov.com'
      : 'console.aws.amazon.com';
  return `https://${domain}/${service}/home?region=${region}`;
}

/** EMR's console has no page for one step: it lists them on their cluster's. */
export function hostLinks({ target }: Place, host: string | undefined): Link[] {
  if (!target.region || !host) return [];
  const home = consoleOf(target.region, 'emr');
  return engineOf(host) === 'emr'
    ? [{ label: 'EMR cluster', url: `${home}#/clusterDetails/${encodeURIComponent(host)}` }]
    : [{ label: 'EMR Serverless', url: `${home}#/serverless` }];
}

export function executionLinks(
  { target, settings }: Place,
  machine: 'Job' | 'Stage',
  name: string | undefined,
): Link[] {
  if (target.kind !== 'stack' || !target.region || !name) return [];
  const machineArn = machine === 'Job' ? settings.jobMachineArn : settings.stageMachineArn;
  const page = `#/v2/executions/details/${executionArn(machineArn, name)}`;
  return [{ label: `${machine} execution`, url: consoleOf(target.region, 'states') + page }];
}
