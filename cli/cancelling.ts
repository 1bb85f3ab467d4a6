import { whenAborted } from './interrupts.ts';
import { type Screen, warn } from './terminal/screen.ts';

/** Runs `work`, and cancels at `interrupt`. A cancel that has begun is sent before this returns. */
export async function cancellingOn<T>(
  interrupt: AbortSignal,
  { screen, cancel }: { screen: Screen; cancel: () => Promise<unknown> },
  work: () => Promise<T>,
): Promise<T> {
  const sent = whenAborted(interrupt)
    .then(() => screen.print(['Cancelling. Press Ctrl-C again to leave without waiting.']))
    .then(cancel)
    .catch((error: Error) => warn(`Could not cancel. ${error.message}`));
  try {
    return await work();
  } finally {
    if (interrupt.aborted) await sent;
  }
}
