import { setTimeout } from 'node:timers/promises';

/** npm passes on a signal that the terminal has already sent to the whole process group. */
const ECHO_MS = 250;
const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

export interface Interrupts {
  first: AbortSignal;
  second: AbortSignal;
}

/** Takes over Ctrl-C. A third one ends the process in the usual way. */
export function catchInterrupts(): Interrupts {
  const first = new AbortController();
  const second = new AbortController();
  let firstAt = 0;
  const interrupt = () => {
    if (!first.signal.aborted) {
      firstAt = performance.now();
      first.abort();
    } else if (performance.now() - firstAt > ECHO_MS) {
      for (const signal of SIGNALS) process.off(signal, interrupt);
      second.abort();
    }
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  return { first: first.signal, second: second.signal };
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener('abort', () => resolve()));
}

/** Sleeps, but no longer than until the signal. */
export async function rest(ms: number, signal: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}
