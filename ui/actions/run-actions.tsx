import { Ban, Repeat, RotateCw, StepForward } from 'lucide-react';
import type { RunBrief } from '../../client/index.ts';
import { isLive } from '../parts/state.tsx';
import { ActionButton, ActionForm } from './dialog.tsx';

/** A failed run's Retry is beside its cause. */
export function RunButtons({ run: { id: run, state } }: { run: RunBrief }) {
  if (state === 'stopping') return null;
  if (isLive(state)) {
    return (
      <ActionButton key="cancel" label="Cancel" title="Cancel this run" Icon={Ban}>
        <ActionForm actions={[{ action: 'cancel', run }]} confirm="Cancel the run" danger />
      </ActionButton>
    );
  }
  return (
    <>
      <ActionButton label="Rerun all" title="Rerun all of this run" Icon={Repeat}>
        <ActionForm actions={[{ action: 'retry', run, force: true }]} confirm="Rerun" />
      </ActionButton>
      {(state === 'cancelled' || state === 'skipped') && (
        <ActionButton label="Retry" title="Retry this run" Icon={RotateCw} primary>
          <ActionForm actions={[{ action: 'retry', run }]} confirm="Retry" />
        </ActionButton>
      )}
    </>
  );
}

export function RunFromButton({ run, stage }: { run: RunBrief; stage: string }) {
  if (isLive(run.state)) return null;
  return (
    <ActionButton label="Run from here" title={`Run from ${stage}`} Icon={StepForward}>
      <ActionForm actions={[{ action: 'retry', run: run.id, from: stage }]} confirm="Run" />
    </ActionButton>
  );
}

export function RetryAllButton({ runs }: { runs: string[] }) {
  const label = runs.length === 2 ? 'Retry both runs' : `Retry all ${runs.length} runs`;
  return (
    <ActionButton label={label} title={label} Icon={Repeat}>
      <ActionForm actions={runs.map((run) => ({ action: 'retry', run }))} confirm={label} />
    </ActionButton>
  );
}
