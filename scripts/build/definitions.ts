import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { type CfnStateMachine, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { JobDefinition } from '../../infra/machines/job.ts';
import { StageDefinition } from '../../infra/machines/stage.ts';

const ARN_PREFIX = 'arn:aws:lambda:us-east-1:000000000000:function:';

/** The two machines as CDK synthesizes them, with each function called by its short name. */
export function synthesizeDefinitions(): { job: unknown; stage: unknown } {
  const outdir = mkdtempSync(join(tmpdir(), 'stepwell-definitions-'));
  try {
    const app = new App({ outdir, context: { '@aws-cdk/core:enablePartitionLiterals': true } });
    const stack = new Stack(app, 'Definitions', {
      env: { account: '000000000000', region: 'us-east-1' },
    });
    const named = (name: string) => LambdaFunction.fromFunctionArn(stack, name, ARN_PREFIX + name);
    const functions = {
      addStep: named('addStep'),
      pollStep: named('pollStep'),
      coordinator: named('coordinator'),
    };
    const [job, stage] = [
      new JobDefinition(stack, 'Job', functions),
      new StageDefinition(stack, 'Stage', functions),
    ].map((definition) => {
      const machine = new StateMachine(definition, 'Machine', { definitionBody: definition.body });
      return stack.resolve((machine.node.defaultChild as CfnStateMachine).logicalId);
    });
    const { Resources } = app.synth().getStackByName(stack.stackName).template;
    const read = (logicalId: string): unknown =>
      JSON.parse(
        flatten(Resources[logicalId].Properties.DefinitionString).replaceAll(ARN_PREFIX, ''),
      );
    return { job: read(job), stage: read(stage) };
  } finally {
    rmSync(outdir, { recursive: true });
  }
}

/** CDK leaves the partition of a service integration's ARN for CloudFormation to fill in. */
function flatten(text: { 'Fn::Join': ['', (string | { Ref: 'AWS::Partition' })[]] }): string {
  return text['Fn::Join'][1].map((part) => (typeof part === 'string' ? part : 'aws')).join('');
}
