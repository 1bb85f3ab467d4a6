import { emrApi } from '../../functions/adapters/emr.ts';
import { s3Objects } from '../../functions/adapters/s3.ts';
import { serverlessApi } from '../../functions/adapters/serverless.ts';
import { awsTargetOf, requireTarget } from './aws-target.ts';
import type { Clusters } from './clusters.ts';

const CREDENTIALS = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'];

/** Real clusters, through the SDK's ordinary settings. None of their events reaches a laptop. */
export function realClusters(): Clusters {
  const connect = () => ({ emr: emrApi(), serverless: serverlessApi(), objects: s3Objects() });
  let clients = connect();
  let latest = process.env;

  // A later command's credentials may be another account's, so they are only a last resort.
  function renewIfExpired(error: Error): never {
    if (/^Expired/.test(error.name) && CREDENTIALS.some((n) => latest[n] !== process.env[n])) {
      for (const name of CREDENTIALS) process.env[name] = latest[name] ?? '';
      clients = connect();
    }
    throw error;
  }

  function renewing<K extends keyof typeof clients>(port: K): (typeof clients)[K] {
    const calls = Object.keys(clients[port]).map((name) => [
      name,
      (...args: unknown[]) =>
        (Reflect.get(clients[port], name) as (...args: unknown[]) => Promise<unknown>)(
          ...args,
        ).catch(renewIfExpired),
    ]);
    return Object.fromEntries(calls);
  }

  return {
    ports: {
      emr: renewing('emr'),
      serverless: renewing('serverless'),
      objects: renewing('objects'),
    },
    adopt: (plan) => ({ storage: plan?.assets }),
    greet(env) {
      requireTarget(awsTargetOf(process.env), env);
      latest = env;
    },
    hasLiveSteps: () => false,
    close() {},
    abandon() {},
  };
}
