export type { StepwellEvent } from '../core/events.ts';
export type { Pipeline } from '../core/pipeline/schema.ts';
export type { AlarmProps, Listener, StepwellProps } from './props.ts';
export { Stepwell } from './stepwell.ts';
