import { Duration } from 'aws-cdk-lib';
import { type EventPattern, Match, Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import type { ClusterPlan } from '../core/plan.ts';
import type { Settings } from '../core/settings.ts';

/** An event pattern holds 2,048 characters. */
const MOST_IDS = 50;

export function everyMinute(scope: Construct, id: string, tick: IFunction): Rule {
  // The next tick does whatever a late or failed one would have done.
  const once = { retryAttempts: 0, maxEventAge: Duration.minutes(1) };
  tick.configureAsyncInvoke(once);
  return new Rule(scope, id, {
    schedule: Schedule.rate(Duration.minutes(1)),
    targets: [new LambdaFunction(tick, once)],
  });
}

export interface AwsEventsProps {
  functions: { wake: IFunction; coordinator: IFunction };
  clusters: ClusterPlan[];
  settings: Settings;
}

/** Passes on AWS's events, which only make things faster. */
export class AwsEvents extends Construct {
  constructor(scope: Construct, id: string, { functions, clusters, settings }: AwsEventsProps) {
    super(scope, id);
    const { wake, coordinator } = functions;

    this.forward('Executions', coordinator, {
      source: ['aws.states'],
      detailType: ['Step Functions Execution Status Change'],
      detail: {
        stateMachineArn: [settings.jobMachineArn, settings.stageMachineArn],
        status: ['ABORTED', 'FAILED', 'TIMED_OUT'],
      },
    });

    const onEc2 = clusters.filter((cluster) => cluster.kind !== 'serverless');
    if (onEc2.length > 0) {
      const ids = onEc2.flatMap((cluster) => (cluster.kind === 'id' ? cluster.id : []));
      const ours = ids.length === onEc2.length && ids.length <= MOST_IDS ? { clusterId: ids } : {};
      this.forward('Steps', wake, {
        source: ['aws.emr'],
        detailType: ['EMR Step Status Change'],
        detail: { ...ours, name: Match.wildcard('*[sw-*]') },
      });
      this.forward('Clusters', wake, {
        source: ['aws.emr'],
        detailType: ['EMR Cluster State Change'],
        detail: { ...ours, state: Match.prefix('TERMINAT') },
      });
    }

    const applicationId = clusters.flatMap((cluster) =>
      cluster.kind === 'serverless' ? cluster.applicationId : [],
    );
    if (applicationId.length > 0) {
      this.forward('JobRuns', wake, {
        source: ['aws.emr-serverless'],
        detailType: ['EMR Serverless Job Run State Change'],
        detail: applicationId.length <= MOST_IDS ? { applicationId } : undefined,
      });
    }
  }

  private forward(id: string, handler: IFunction, eventPattern: EventPattern): void {
    // After this long, the tick has found out for itself.
    const target = new LambdaFunction(handler, { maxEventAge: Duration.minutes(10) });
    new Rule(this, id, { eventPattern, targets: [target] });
  }
}
