import * as events from '@aws-sdk/client-eventbridge';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { GetQueueUrlCommand, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { AwsEvent } from '../../local/service.ts';

/**
 * Only AWS may put an event whose source is `aws.…` on a bus, and emulators hold to that. So this
 * asks the emulator which of its rules match one, and hands it to their targets.
 */
export function deliveryByRules() {
  const [bus, lambda, sqs] = [new events.EventBridgeClient(), new LambdaClient(), new SQSClient()];

  async function handTo(arn: string, body: string) {
    if (arn.includes(':lambda:')) {
      await lambda.send(
        new InvokeCommand({ FunctionName: arn, InvocationType: 'Event', Payload: body }),
      );
    } else {
      const { QueueUrl } = await sqs.send(
        new GetQueueUrlCommand({ QueueName: arn.split(':').at(-1) }),
      );
      await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: body }));
    }
  }

  return async (event: AwsEvent) => {
    const Event = JSON.stringify(event);
    const { Rules = [] } = await bus.send(new events.ListRulesCommand());
    for (const { Name, EventPattern } of Rules) {
      if (!EventPattern?.includes(`"${event.source}"`)) continue;
      const { Result } = await bus.send(
        new events.TestEventPatternCommand({ Event, EventPattern }),
      );
      if (!Result) continue;
      const { Targets = [] } = await bus.send(new events.ListTargetsByRuleCommand({ Rule: Name }));
      for (const { Arn = '' } of Targets) await handTo(Arn, Event);
    }
  };
}
