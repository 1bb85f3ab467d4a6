import { ALL_PERFORMERS } from '../graph/performers.ts';
import { patrol } from '../patrol.ts';
import type { Ports } from '../ports.ts';
import { handlerOf } from './handler.ts';

export const makeTick = (ports: Ports) => handlerOf<unknown, void>(ports, ALL_PERFORMERS, patrol);
