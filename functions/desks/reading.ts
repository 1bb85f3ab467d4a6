/** The read and cancel desks: one listing, or one cancel, serves all of a cluster's steps. */
import { chunks } from '../../core/chunks.ts';
import { engineOf } from '../../core/names.ts';
import { FORCED_CANCEL, noteCancelSent, observe, type Sighting } from '../../core/rules/attempt.ts';
import { allowanceOf } from '../../core/rules/budget.ts';
import { EVENT_PATIENCE_MS, pollIntervalMs, refreshIntervalMs } from '../../core/rules/pace.ts';
import { isCurrent, type Pointer, queueName } from '../../core/rules/queues.ts';
import { KEYS } from '../adapters/layout.ts';
import type { Reader } from '../backends/backend.ts';
import { emrReader } from '../backends/emr-reader.ts';
import { serverlessReader } from '../backends/serverless-reader.ts';
import { forAll, type Session } from '../session.ts';
import { type Entry, entriesOf, eventsArrive, type Notes } from './desk.ts';

const READERS: Record<'emr' | 'serverless', Reader> = {
  emr: emrReader,
  serverless: serverlessReader,
};

/** Records what EMR says of these steps. Resolves to whether one had ended unnoticed for a while. */
async function sweep(
  session: Session,
  host: string,
  pointers: Pointer[],
  notes: Notes = {},
): Promise<boolean> {
  const byStep = new Map(pointers.map((pointer) => [pointer.stepId ?? '', pointer]));
  let overdue = false;
  const record = async (sightings: Sighting[]) => {
    const news = sightings.flatMap((sighting) => {
      const pointer = byStep.get(sighting.stepId);
      return pointer && sighting.state !== 'pending' ? [{ sighting, pointer }] : [];
    });
    const stages = await session.readMany(
      'stage',
      news.map(({ pointer }) => pointer.stage),
    );
    await forAll(news, async ({ sighting, pointer }, position) => {
      const stage = stages[position];
      if (!isCurrent(pointer, stage)) {
        await session.ports.table.delete(KEYS.pointer(pointer));
        return;
      }
      if (observe(stage, host, sighting, session.now) === stage) return;
      const { outcome } = sighting;
      overdue ||=
        outcome?.kind === 'completed' &&
        session.now - outcome.at > EVENT_PATIENCE_MS &&
        !stage.attempt?.urgentAt;
      await session.change('stage', stage.key, (known, { now }) =>
        observe(known, host, sighting, now),
      );
    });
    await session.settle();
  };
  await READERS[engineOf(host)].read(session, host, [...byStep.keys()], record, notes);
  return overdue;
}

const oldestOf = (pointers: Pointer[]) =>
  pointers.reduce((earliest, { at }) => Math.min(earliest, at), Infinity);
const youngestOf = (pointers: Pointer[]) =>
  pointers.reduce((latest, { at }) => Math.max(latest, at), 0);

/** Sweeps if it is time. Resolves to how long the next sweep is off, or undefined if none is needed. */
export async function pollRound(
  session: Session,
  host: string,
  notes: Notes,
): Promise<number | undefined> {
  const { store, ports } = session;
  const [arriving, urgent] = await Promise.all([
    eventsArrive(session, host),
    store.queue(queueName('urgent', host)),
  ]);
  const all = arriving ? [] : await store.queue(queueName('read', host));
  // Urgent pointers come last and so are the ones checked, which drops any that are stale.
  const pointers = [...all, ...urgent];
  if (pointers.length === 0) return undefined;

  const youngest = youngestOf(pointers);
  const { intervalMs } = allowanceOf(
    ports.settings,
    engineOf(host) === 'emr' ? 'ListSteps' : 'GetJobRun',
  );
  const pauseMs = pollIntervalMs(
    session.now - youngest,
    Math.max(all.length, urgent.length),
    intervalMs,
  );
  // A step that has only just been added has not ended, but an urgent one probably has.
  const oldest = oldestOf(pointers);
  const waitMs =
    Math.max(notes.sweptAt ?? 0, urgent.length > 0 ? 0 : oldest) + pauseMs - session.now;
  if (waitMs > 0) return waitMs;
  notes.sweptAt = session.now;
  await sweep(session, host, pointers, notes);
  return 0;
}

/** The tick's sweep, which makes up for lost events. Resolves to whether they seem to have stopped. */
export async function refresh(session: Session, host: string): Promise<boolean> {
  if (!(await eventsArrive(session, host))) return false;
  const id = queueName('read', host);
  const pointers = await session.store.queue(id);
  const oldest = oldestOf(pointers);
  const refreshedAt = Math.max(session.last('desk', id)?.refreshedAt ?? 0, oldest);
  if (session.now - refreshedAt < refreshIntervalMs(session.now - youngestOf(pointers)))
    return false;
  await session.change('desk', id, (desk, { now }) => ({ ...desk, refreshedAt: now }));
  if (!(await sweep(session, host, pointers))) return false;
  await session.upsert('signal', engineOf(host), () => ({ arriving: false }));
  return true;
}

/** More than a cluster holds, so that one round empties it. */
const CANCELS_PER_ROUND = 300;

/** Resolves to whether there was anything to cancel. */
export async function cancelRound(session: Session, host: string): Promise<boolean> {
  const reader = READERS[engineOf(host)];
  const limit = Math.min(CANCELS_PER_ROUND, reader.cancelBatch * 10);
  const entries = await entriesOf(session, queueName('cancel', host), limit);
  // Pending steps go first, or they would start in the room that the running ones leave.
  entries.sort((a, b) => (a.stage.attempt?.startedAt ?? 0) - (b.stage.attempt?.startedAt ?? 0));
  const isForced = ({ stage }: Entry) => (stage.attempt?.cancel?.tries ?? 0) >= FORCED_CANCEL;
  const sent: Entry[] = [];
  try {
    for (const force of [false, true]) {
      for (const batch of chunks(
        entries.filter((entry) => isForced(entry) === force),
        reader.cancelBatch,
      )) {
        await reader.cancel(
          session,
          host,
          batch.map(({ pointer }) => pointer.stepId ?? ''),
          force,
        );
        sent.push(...batch);
      }
    }
  } finally {
    await forAll(sent, ({ stage, pointer }) =>
      session.change('stage', stage.key, (known, { now }) =>
        noteCancelSent(known, pointer.stepId ?? '', now),
      ),
    );
  }
  await session.settle();
  return entries.length > 0;
}
