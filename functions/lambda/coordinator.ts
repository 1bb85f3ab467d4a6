import { emrApi } from '../adapters/emr.ts';
import { s3Objects } from '../adapters/s3.ts';
import { makeCoordinator } from '../handlers/coordinator.ts';
import { lambdaPorts } from './environment.ts';

export const handler = makeCoordinator(lambdaPorts({ emr: emrApi(), objects: s3Objects() }));
