/** Compiled against the installed package. A type that had decayed to `any` would fail it. */
import { Stack } from 'aws-cdk-lib';
import { type Pipeline, Stepwell, type StepwellEvent } from 'stepwell';
import { connect } from 'stepwell/client';

const pipeline: Pipeline = { stages: { hello: { shell: 'echo hello', attempts: 2 } } };
new Stepwell(new Stack(), 'Pipeline', { pipeline }).metricRunsFailed();

// @ts-expect-error: stages are named
export const unnamed: Pipeline = { stages: 3 };
// @ts-expect-error: there is no such event
export const invented: StepwellEvent['type'] = 'Lunch';
// @ts-expect-error: the client has no such method
(await connect()).launch();
