import {
  EventBridgeClient,
  type EventBridgeClientConfig,
  PutEventsCommand,
} from '@aws-sdk/client-eventbridge';
import type { BusApi } from '../ports.ts';
import { REQUEST_LIMITS } from './sdk.ts';

export function busApi(config: EventBridgeClientConfig = {}): BusApi {
  const client = new EventBridgeClient({ ...REQUEST_LIMITS, ...config });
  return {
    putEvents: (input, options) => client.send(new PutEventsCommand(input), options),
  };
}
