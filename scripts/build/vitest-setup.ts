import { build } from './targets.ts';

/** Every test of the engine runs the synthesized machines, so they must be current. */
export const setup = () => build('definitions');
