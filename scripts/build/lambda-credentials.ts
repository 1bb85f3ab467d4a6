/**
 * Stands in for the SDK's chain of credential providers in the Lambda bundles. A function's
 * credentials are always in its environment, and the chain brings the STS and SSO clients with it.
 */
export { fromEnv as defaultProvider } from '@aws-sdk/credential-provider-env';
