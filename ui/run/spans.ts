import type { AttemptView, RunBrief, StageBrief } from '../../client/index.ts';

export const PHASES = ['waiting', 'queued', 'running'] as const;

export interface Span {
  phase: (typeof PHASES)[number];
  from: number;
  to: number;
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
  const changes: [Span['phase'], number | undefined][] = [
    ['waiting', run.startedAt],
    ['queued', readyAt],
  ];
  for (const step of steps) {
    changes.push(['queued', step.queuedAt], ['running', step.startedAt], ['waiting', step.endedAt]);
  }
  if (!steps.length) changes.push(['running', startedAt]);

  const clamp = (at: number) => Math.max(run.startedAt, Math.min(at, endedAt, end));
  const starts = changes.flatMap(([phase, at]) => (at ? { phase, from: clamp(at) } : []));
  return starts
    .map((start, at) => ({ ...start, to: starts[at + 1]?.from ?? clamp(end) }))
    .filter(({ from, to }) => to > from);
}

export const timeIn = (spans: Span[], phase: Span['phase']) =>
  spans.reduce((sum, span) => sum + (span.phase === phase ? span.to - span.from : 0), 0);
