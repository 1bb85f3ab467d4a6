import { Refusal } from '../../core/refusal.ts';

/** The variables that choose where the SDK's calls go. */
export function awsTargetOf(env: NodeJS.ProcessEnv): string {
  const names = Object.keys(env).filter((name) =>
    /^AWS_(PROFILE|(DEFAULT_)?REGION|ENDPOINT_URL(_EMR|_EMR_SERVERLESS)?)$/.test(name),
  );
  const settings = names.sort().map((name) => `${name}=${env[name]}`);
  return settings.join(' ') || 'the default profile';
}

/** In another account or Region, every live step would look lost, and be added again. */
export function requireTarget(inUse: string, env: NodeJS.ProcessEnv): void {
  if (awsTargetOf(env) === inUse) return;
  throw new Refusal(
    `This pipeline's --emr runs are using ${inUse}, and this terminal has ${awsTargetOf(env)}. Use the same settings until they have ended.`,
  );
}
