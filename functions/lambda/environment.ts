import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { Settings } from '../../core/settings.ts';
import { busApi } from '../adapters/bus.ts';
import { dynamoTable } from '../adapters/dynamo.ts';
import { REQUEST_LIMITS } from '../adapters/sdk.ts';
import { statesApi } from '../adapters/states.ts';
import { randomId, systemClock } from '../adapters/system.ts';
import type { Ports } from '../ports.ts';

type Optional = Pick<Ports, 'emr' | 'serverless' | 'objects'>;

/** Each entry names the services that its function calls, so that it bundles no others. */
export function lambdaPorts(services: Partial<Optional>): Ports {
  const settings: Settings = JSON.parse(process.env.STEPWELL_SETTINGS ?? '');
  return {
    ...(services as Optional),
    settings,
    table: dynamoTable(new DynamoDBClient(REQUEST_LIMITS), settings.table),
    states: statesApi(),
    bus: busApi(),
    clock: systemClock,
    newId: randomId,
    // console.log would add a prefix, and CloudWatch takes metrics only from bare JSON lines.
    log: (entry) => process.stdout.write(`${JSON.stringify(entry)}\n`),
  };
}
