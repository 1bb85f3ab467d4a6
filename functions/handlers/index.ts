import type { Ports } from '../ports.ts';
import { makeAddStep } from './add-step.ts';
import { makeCoordinator } from './coordinator.ts';
import { makePollStep } from './poll-step.ts';
import { makeTick } from './tick.ts';
import { makeWake } from './wake.ts';

/** The five Lambdas, for a runtime that hosts them all in one process. */
export const makeHandlers = (ports: Ports) => ({
  addStep: makeAddStep(ports),
  pollStep: makePollStep(ports),
  coordinator: makeCoordinator(ports),
  tick: makeTick(ports),
  wake: makeWake(ports),
});
