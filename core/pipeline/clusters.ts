import type { ClusterPlan } from '../plan.ts';
import { quote } from '../wording.ts';
import { hasToken } from './fields.ts';
import { checkLaunch } from './launch.ts';
import type { Path } from './problems.ts';
import type { Report } from './report.ts';
import type { ParsedCluster } from './schema.ts';

export const LOCAL_CLUSTER: ClusterPlan = { name: 'local', kind: 'id', id: 'j-LOCAL' };

const KINDS = ['id', 'name', 'launch', 'serverless'] as const;

const SHAPES = {
  cluster: [/^j-[\w-]+$/, 'a cluster id, such as j-2AXXXXXXGAPLF. For a name, use "name"'],
  application: [/^[0-9a-z]{1,64}$/, 'an application id, such as 00f1abcdexample'],
  role: [
    /^arn:[\w-]+:iam::\d{12}:role\/\S+$/,
    'a role, such as arn:aws:iam::123456789012:role/etl',
  ],
  storage: [/^s3:\/\/[a-z0-9][a-z0-9.-]+(\/.*)?$/, 'a place in S3, such as s3://bucket/prefix'],
} as const;

export function checkShape(
  shape: keyof typeof SHAPES,
  value: string | undefined,
  path: Path,
  report: Report,
): void {
  const [pattern, example] = SHAPES[shape];
  if (value === undefined || hasToken(value) || pattern.test(value)) return;
  report.add(path, `${quote(value)} is not ${example}.`);
}

export function compileCluster(
  name: string,
  given: ParsedCluster,
  report: Report,
): ClusterPlan | undefined {
  const path = ['clusters', name];
  const kinds = KINDS.filter((kind) => given[kind] !== undefined);
  if (kinds.length !== 1) {
    if (kinds.length || !report.hasUnreadable(path)) {
      const fix = kinds.length ? `Keep one of ${kinds.join(' and ')}.` : 'Add one.';
      report.add(path, `A cluster has exactly one of ${KINDS.join(', ')}. ${fix}`);
    }
    return undefined;
  }
  const { id, launch, serverless, executionRoleArn } = given;
  for (const key of launch ? [] : (['scope', 'idle', 'keepOnFailure'] as const)) {
    if (given[key] === undefined) continue;
    report.add([...path, key], `"${key}" is only for a cluster with "launch". Remove it.`);
  }
  if (executionRoleArn && (launch || serverless)) {
    const fix = serverless ? 'Move it under "serverless".' : 'Remove it, and set JobFlowRole.';
    report.add([...path, 'executionRoleArn'], `Here this goes only with "id" or "name". ${fix}`);
  }

  if (launch) {
    const { scope = 'shared', idle = 0, keepOnFailure = 0 } = given;
    const input = checkLaunch(launch, [...path, 'launch'], report);
    return { name, kind: 'launch', input, scope, idleMs: idle, keepOnFailureMs: keepOnFailure };
  }
  if (serverless) {
    const under = [...path, 'serverless'];
    checkShape('application', serverless.applicationId, [...under, 'applicationId'], report);
    checkShape('role', serverless.executionRoleArn, [...under, 'executionRoleArn'], report);
    return { name, kind: 'serverless', ...serverless };
  }
  checkShape('cluster', id, [...path, 'id'], report);
  checkShape('role', executionRoleArn, [...path, 'executionRoleArn'], report);
  const role = executionRoleArn ? { executionRoleArn } : {};
  return id
    ? { name, kind: 'id', id, ...role }
    : { name, kind: 'name', clusterName: given.name ?? '', ...role };
}
