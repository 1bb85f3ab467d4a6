import { Agent } from 'node:http';
import { REGION } from '../service.ts';

/** Points an SDK client at a Unix socket, whatever the user's AWS settings say. */
export const overSocket = (socketPath: string) => ({
  region: REGION,
  endpoint: 'http://127.0.0.1',
  credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
  defaultsMode: 'standard' as const,
  retryMode: 'standard',
  useFipsEndpoint: false,
  useDualstackEndpoint: false,
  requestHandler: {
    httpAgent: new Agent({ keepAlive: true, maxSockets: 32, ...{ socketPath } }),
  },
});
