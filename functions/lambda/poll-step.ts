import { emrApi } from '../adapters/emr.ts';
import { serverlessApi } from '../adapters/serverless.ts';
import { makePollStep } from '../handlers/poll-step.ts';
import { lambdaPorts } from './environment.ts';

export const handler = makePollStep(lambdaPorts({ emr: emrApi(), serverless: serverlessApi() }));
