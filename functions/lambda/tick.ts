import { emrApi } from '../adapters/emr.ts';
import { serverlessApi } from '../adapters/serverless.ts';
import { makeTick } from '../handlers/tick.ts';
import { lambdaPorts } from './environment.ts';

export const handler = makeTick(lambdaPorts({ emr: emrApi(), serverless: serverlessApi() }));
