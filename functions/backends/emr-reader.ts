/** Reading and cancelling steps on EMR on EC2. */
import type { StepSummary } from '@aws-sdk/client-emr';
import { mask } from '../../core/causes/mask.ts';
import { markerIn } from '../../core/names.ts';
import type { Sighting } from '../../core/rules/attempt.ts';
import { STEPS_PER_PAGE } from '../../core/rules/pace.ts';
import { unless } from '../adapters/sdk.ts';
import { budgeted, spendTurn, takeTurn } from '../budget.ts';
import type { Session } from '../session.ts';
import type { Fate, Reader } from './backend.ts';
import { fateOf } from './emr-clusters.ts';

const IDS_PER_LISTING = 10;
const UNKNOWN_ID = ['InvalidRequestException', 'ValidationException'];
const LIVE_STATES = ['PENDING', 'RUNNING', 'CANCEL_PENDING'];

/** Only a read of the cluster tells a step that was cancelled from one whose cluster ended. */
function needsFate({ Status: { State, Timeline } = {} }: StepSummary): boolean {
  if (State === 'FAILED') return Boolean(Timeline?.CreationDateTime && !Timeline.StartDateTime);
  return State !== 'COMPLETED' && !LIVE_STATES.includes(State ?? '');
}

export function sightingOf(step: StepSummary, fate: Fate | undefined, now: number): Sighting {
  const { State, Timeline, FailureDetails, StateChangeReason } = step.Status ?? {};
  const at = Timeline?.EndDateTime?.getTime() ?? now;
  const startedAt = Timeline?.StartDateTime?.getTime() ?? (State === 'RUNNING' ? now : undefined);
  const seen = { stepId: step.Id ?? '', marker: markerIn(step.Name)?.marker, startedAt };
  const said = [FailureDetails?.Reason, FailureDetails?.Message, StateChangeReason?.Message];
  const details = mask(said.filter(Boolean).join('\n').slice(0, 4000));

  if (State === 'COMPLETED') return { ...seen, state: 'ended', outcome: { kind: 'completed', at } };
  if (State === 'FAILED' && !(fate && needsFate(step)))
    return {
      ...seen,
      state: 'ended',
      outcome: { kind: 'failed', details, logFile: FailureDetails?.LogFile, at },
    };
  if (fate && needsFate(step)) {
    return {
      ...seen,
      state: 'ended',
      outcome: { kind: 'hostLost', details: fate.reason, hopeless: fate.hopeless, at },
    };
  }
  if (State === 'CANCELLED')
    return { ...seen, state: 'ended', outcome: { kind: 'cancelled', details, at } };
  return {
    ...seen,
    state: State === 'INTERRUPTED' ? 'interrupted' : State === 'PENDING' ? 'pending' : 'running',
  };
}

export const listPage = (session: Session, ClusterId: string, Marker: string | undefined) =>
  budgeted(session, 'ListSteps', () => session.ports.emr.listSteps({ ClusterId, Marker }));

/** Undefined if EMR does not know one of them, which fails the whole call. */
async function readByIds(
  session: Session,
  ClusterId: string,
  StepIds: string[],
): Promise<StepSummary[] | undefined> {
  const { emr } = session.ports;
  const api =
    StepIds.length === 1
      ? await takeTurn(session, 'DescribeStep', 'ListSteps')
      : await takeTurn(session, 'ListSteps');
  const call = async () => {
    if (api === 'ListSteps') return (await emr.listSteps({ ClusterId, StepIds })).Steps ?? [];
    const { Step } = await emr.describeStep({ ClusterId, StepId: StepIds[0] });
    return Step ? [Step] : [];
  };
  return unless(UNKNOWN_ID, spendTurn(session, api, call));
}

export const emrReader: Reader = {
  async read(session, host, stepIds, report, notes) {
    const { rest } = notes;
    const unseen = new Set(stepIds.filter((id) => !rest || rest.stepIds.includes(id)));
    let cluster: { fate: Fate | undefined } | undefined;
    const take = async (steps: StepSummary[], missing: string[] = []) => {
      const wanted = steps.filter(({ Id }) => unseen.delete(Id ?? ''));
      // The cluster is read after the steps, so a cancellation by its end is never missed.
      if (!cluster?.fate && wanted.some(needsFate)) cluster = { fate: await fateOf(session, host) };
      await report([
        ...wanted.map((step) => sightingOf(step, cluster?.fate, session.now)),
        ...missing
          .filter((id) => unseen.delete(id))
          .map((stepId): Sighting => ({ stepId, state: 'missing' })),
      ]);
    };

    // Newest first. Steps that lie behind many newer ones are cheaper to ask for by id.
    let { marker, pages } = rest ?? { pages: Math.ceil(unseen.size / STEPS_PER_PAGE) + 2 };
    // With many clusters on one budget a sweep outlasts its Lambda. If the next one began again,
    // the last pages would never be read.
    const notePlace = () => {
      notes.rest = unseen.size > 0 ? { stepIds: [...unseen], marker, pages } : undefined;
    };
    notes.rest = unseen.size > 0 ? rest : undefined;
    while (pages > 0 && unseen.size > IDS_PER_LISTING) {
      const page = await unless(UNKNOWN_ID, listPage(session, host, marker));
      await take(page?.Steps ?? []);
      marker = page?.Marker;
      pages = marker ? pages - 1 : 0;
      notePlace();
    }
    for (let size = IDS_PER_LISTING; unseen.size > 0; ) {
      const ids = [...unseen].slice(0, size);
      const steps = await readByIds(session, host, ids);
      if (steps || ids.length === 1) await take(steps ?? [], ids);
      size = steps || ids.length === 1 ? IDS_PER_LISTING : Math.ceil(ids.length / 2);
      notePlace();
    }
  },

  /** The limit from EMR 7.14.0 on. */
  cancelBatch: 100,

  async cancel(session, ClusterId, StepIds, force) {
    const StepCancellationOption = force ? 'TERMINATE_PROCESS' : 'SEND_INTERRUPT';
    const call = () =>
      session.ports.emr.cancelSteps({ ClusterId, StepIds, StepCancellationOption });
    // A cluster that has ended refuses the call, and the next read shows its steps as ended.
    await unless(UNKNOWN_ID, budgeted(session, 'CancelSteps', call));
  },
};
