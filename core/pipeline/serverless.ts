import type { StagePlan } from '../plan.ts';
import { quote } from '../wording.ts';
import type { Report } from './report.ts';

/** Refuses what EMR Serverless cannot run. */
export function checkServerless({ name, cluster, work, output }: StagePlan, report: Report): void {
  const refuse = (keys: string[], message: string) =>
    report.add(['stages', name, ...keys], `${quote(cluster)} is EMR Serverless, which ${message}`);
  if (output) refuse(['output'], 'keeps nothing between jobs. Write to S3, and remove "output".');
  if (work.kind !== 'spark') {
    refuse([work.kind], 'runs only "spark" stages. Give this stage another "cluster".');
    return;
  }
  if (work.deployMode === 'client')
    refuse(['spark', 'deployMode'], 'has no client mode. Remove it.');
  if ('spark.master' in work.conf) {
    refuse(['spark', 'conf', 'spark.master'], 'sets its own master. Remove this setting.');
  }
  for (const key of ['app', 'jars', 'pyFiles', 'args'] as const) {
    const onHdfs = [work[key]].flat().find((path) => /(^|=)hdfs:\/\/\//.test(path));
    if (onHdfs) refuse(['spark', key], `has no HDFS for ${quote(onHdfs)}. Use S3.`);
  }
}
