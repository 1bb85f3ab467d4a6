import type { AttemptView, RunBrief, StageBrief } from '../../client/index.ts';

export const PHASES = ['waiting', 'queued', 'running'] as const;

export interface Span {
  phase: (typeof PHASES)[number];
  from: number;
  to: number;
  /** It is an attempt that failed, whatever became of the stage. */
  failed?: boolean;
}

/**
 * How a stage spent its run's time, up to `end`. With its attempts, the pauses between them count
 * as waiting. What a shared stage did before the run began is left out.
 */
export function spansOf(
  run: RunBrief,
  stage: StageBrief,
  end: number,
  attempts?: AttemptView[],
): Span[] {
  if (stage.reused) return [];
  const { readyAt, startedAt, endedAt = end } = stage;
  const steps = attempts?.filter(({ current }) => current) ?? [];
  const changes: [Span['phase'], at: number | undefined, failed?: boolean][] = [
    ['waiting', run.startedAt],
    ['queued', readyAt],
  ];
  for (const step of steps) {
    changes.push(
      ['queued', step.queuedAt],
      ['running', step.startedAt, step.state === 'failed'],
      ['waiting', step.endedAt],
    );
  }
  if (!steps.length) changes.push(['running', startedAt]);

  const clamp = (at: number) => Math.max(run.startedAt, Math.min(at, endedAt, end));
  const starts = changes.flatMap(([phase, at, failed]) =>
    at ? { phase, failed, from: clamp(at) } : [],
  );
  return starts
    .map((start, at) => ({ ...start, to: starts[at + 1]?.from ?? clamp(end) }))
    .filter(({ from, to }) => to > from);
}

export const timeIn = (spans: Span[], phase: Span['phase']) =>
  spans.reduce((sum, span) => sum + (span.phase === phase ? span.to - span.from : 0), 0);
