/** The CDK app behind cdk.json, for a team that has no app of its own. Context configures it. */
import { App, Stack } from 'aws-cdk-lib';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { ArnPrincipal } from 'aws-cdk-lib/aws-iam';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import * as z from 'zod';
import { Refusal } from '../core/refusal.ts';
import { Stepwell } from './stepwell.ts';

/** `-c` gives text where cdk.json gives a number, a boolean or a list. */
const contextSchema = z.object({
  pipeline: z.string().optional(),
  stack: z.string().default('Stepwell'),
  clusterRoles: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.split(',') : value),
      z.array(
        z
          .string()
          .trim()
          .regex(/^arn:[\w-]+:iam::\d{12}:role\//, 'Expected the ARN of a role'),
      ),
    )
    .default([]),
  topic: z
    .string()
    .regex(/^arn:[\w-]+:sns:/, 'Expected the ARN of an SNS topic')
    .optional(),
  webhookSecret: z
    .string()
    .regex(/^[\w/+=.@-]+$/, "Expected a secret's name")
    .optional(),
  quotaShare: z.coerce.number().optional(),
  retentionDays: z.coerce.number().optional(),
  dashboard: z.union([z.boolean(), z.stringbool()]).optional(),
});

function define(app: App): void {
  const context = contextSchema.safeParse(app.node.getAllContext());
  if (!context.success) {
    throw new Refusal(`The CDK context is not valid:\n${z.prettifyError(context.error)}`);
  }
  const { stack: name, clusterRoles, topic: topicArn, webhookSecret, ...props } = context.data;
  const stack = new Stack(app, name, { description: 'Stepwell: Spark pipelines on Amazon EMR' });
  const topic = topicArn ? Topic.fromTopicArn(stack, 'Topic', topicArn) : undefined;

  const stepwell = new Stepwell(stack, 'Pipeline', {
    ...props,
    alarms: { actions: topic && [new SnsAction(topic)] },
  });
  for (const role of clusterRoles) stepwell.grantCluster(new ArnPrincipal(role));
  if (topic) stepwell.addListener('topic', { topic });
  if (webhookSecret) {
    const webhook = Secret.fromSecretNameV2(stack, 'Webhook', webhookSecret);
    stepwell.addListener('webhook', { webhook });
  }
}

try {
  define(new App({ context: { '@aws-cdk/aws-iam:minimizePolicies': true } }));
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  console.error(error.message);
  process.exit(2);
}
