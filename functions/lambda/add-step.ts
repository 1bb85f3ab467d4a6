import { emrApi } from '../adapters/emr.ts';
import { serverlessApi } from '../adapters/serverless.ts';
import { makeAddStep } from '../handlers/add-step.ts';
import { lambdaPorts } from './environment.ts';

export const handler = makeAddStep(lambdaPorts({ emr: emrApi(), serverless: serverlessApi() }));
