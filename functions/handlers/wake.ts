import { engineOf, markerIn } from '../../core/names.ts';
import { observe, type Sighting, urge } from '../../core/rules/attempt.ts';
import { type Pointer, queueName } from '../../core/rules/queues.ts';
import { decode, KEYS } from '../adapters/layout.ts';
import { eventsArrive } from '../desks/desk.ts';
import { DESK_PERFORMERS } from '../desks/performers.ts';
import type { Ports } from '../ports.ts';
import { forAll, type Session } from '../session.ts';
import { handlerOf } from './handler.ts';

/** An EventBridge event from EMR or EMR Serverless. */
export interface EmrEvent {
  'detail-type': string;
  time: string;
  detail: {
    state?: string;
    name?: string;
    clusterId?: string;
    stepId?: string;
    applicationId?: string;
    jobRunId?: string;
  };
}

const NOT_STARTED = ['PENDING', 'CANCEL_PENDING', 'SUBMITTED', 'QUEUED', 'SCHEDULED', 'CANCELLING'];

/** A success is believed. Any other end needs a read, since events carry no details. */
function sightingOf(
  { detail, time }: EmrEvent,
  stepId: string,
  marker: string | undefined,
  now: number,
): Sighting {
  // An event's time is cut to the second, so the time of a prompt delivery is the more exact.
  const at = Math.min(now, Date.parse(time) + 1000) || now;
  const seen = { stepId, marker };
  if (detail.state === 'COMPLETED' || detail.state === 'SUCCESS')
    return { ...seen, state: 'ended', outcome: { kind: 'completed', at } };
  if (detail.state === 'RUNNING') return { ...seen, state: 'running', startedAt: at };
  return { ...seen, state: NOT_STARTED.includes(detail.state ?? '') ? 'pending' : 'unexplained' };
}

/** A job run's event does not carry its name, so it is matched by its id. */
async function stageFollowing(
  session: Session,
  host: string,
  stepId: string,
): Promise<string | undefined> {
  const item = await session.ports.table.get(
    KEYS.pointer({ queue: queueName('read', host), order: stepId }),
  );
  return item && decode<Pointer>(item).stage;
}

async function wake(session: Session, event: EmrEvent): Promise<void> {
  const { clusterId, applicationId, state, name } = event.detail;
  const host = clusterId ?? applicationId;
  const stepId = event.detail.stepId ?? event.detail.jobRunId;
  if (!host) return;
  if (!stepId) {
    const pointers =
      clusterId && state?.startsWith('TERMINAT')
        ? await session.store.queue(queueName('read', host))
        : [];
    await forAll(pointers, ({ stage }) =>
      session.change('stage', stage, (known, { now }) => urge(known, now)),
    );
    return;
  }

  const named = markerIn(name);
  const key = named?.key ?? (applicationId && (await stageFollowing(session, host, stepId)));
  if (!key) return;
  const [arriving, stage] = await Promise.all([
    eventsArrive(session, host),
    session.change('stage', key, (known, { now }) =>
      observe(known, host, sightingOf(event, stepId, named?.marker, now), now),
    ),
  ]);
  if (stage && !arriving)
    await session.upsert('signal', engineOf(host), (signal) =>
      signal?.arriving ? signal : { arriving: true },
    );
}

export const makeWake = (ports: Ports) => handlerOf(ports, DESK_PERFORMERS, wake);
