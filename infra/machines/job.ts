import { Duration } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { JOB_ERRORS } from '../../core/refusal.ts';
import { callAndWait } from './tasks.ts';

/** The most that Step Functions allows. */
const FOR_EVER = 99_999_999;

/** Starts or joins a run, and ends as it does. Its input is a `JobInput`. */
export class JobDefinition extends Construct {
  readonly body: sfn.DefinitionBody;

  constructor(scope: Construct, id: string, { coordinator }: { coordinator: IFunction }) {
    super(scope, id);
    const follow = callAndWait(this, 'Follow the run', coordinator, Duration.hours(6), {
      op: 'follow',
      input: sfn.JsonPath.entirePayload,
      execution: sfn.JsonPath.objectAt('$$.Execution'),
    })
      // The run's own ending fails this very task, so that Redrive enters it again.
      .addRetry({ errors: Object.values(JOB_ERRORS), maxAttempts: 0 })
      // Four history events every six hours: a year, the longest execution, takes 5,840 of 25,000.
      .addRetry({
        errors: [sfn.Errors.TIMEOUT],
        interval: Duration.seconds(1),
        backoffRate: 1,
        maxAttempts: FOR_EVER,
      })
      .addRetry({
        errors: [sfn.Errors.ALL],
        interval: Duration.seconds(1),
        backoffRate: 2,
        maxDelay: Duration.seconds(60),
        jitterStrategy: sfn.JitterType.FULL,
        maxAttempts: FOR_EVER,
      });
    this.body = sfn.DefinitionBody.fromChainable(follow);
  }
}
