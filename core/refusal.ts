/** Bad input, or a request that Stepwell will not carry out. The message is for a person. */
export class Refusal extends Error {
  override name = 'Stepwell.Refused';
}

export class AlreadySucceeded extends Refusal {
  override name = 'Stepwell.AlreadySucceeded';
}

/** The errors that a Job execution ends with. Any other is a fault, and is retried. */
export const JOB_ERRORS = {
  failed: 'Stepwell.RunFailed',
  cancelled: 'Stepwell.RunCancelled',
  refused: 'Stepwell.Refused',
  alreadySucceeded: 'Stepwell.AlreadySucceeded',
} as const;
