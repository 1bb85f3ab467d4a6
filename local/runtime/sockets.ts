import { Agent } from 'node:http';
import { REGION } from '../service.ts';

/** Nothing here checks a signature, and making one is a good part of a call's cost. */
const UNSIGNED = {
  authorization: 'AWS4-HMAC-SHA256 Credential=local, SignedHeaders=host, Signature=none',
  'x-amz-date': '19700101T000000Z',
};

/** Points an SDK client at a Unix socket, whatever the user's AWS settings say. */
export const overSocket = (socketPath: string) => ({
  region: REGION,
  endpoint: 'http://127.0.0.1',
  credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
  signer: {
    sign: async <T extends { headers: object }>(request: T) =>
      Object.assign(request, { headers: { ...request.headers, ...UNSIGNED } }),
  },
  cacheMiddleware: true,
  defaultsMode: 'standard' as const,
  retryMode: 'standard',
  useFipsEndpoint: false,
  useDualstackEndpoint: false,
  requestHandler: {
    httpAgent: new Agent({ keepAlive: true, maxSockets: 32, ...{ socketPath } }),
  },
});
