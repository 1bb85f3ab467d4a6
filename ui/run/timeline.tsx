import { useQuery } from '@tanstack/react-query';
import { Diamond } from 'lucide-react';
import type { RunView, StageBrief } from '../../client/index.ts';
import { contains, duration, nameWidth, wallTime } from '../format.ts';
import { useRows } from '../parts/rows.ts';
import { StateMark, stateOf, toneOf } from '../parts/state.tsx';
import { useNow } from '../parts/time.tsx';
import { stageQuery } from '../queries.ts';
import { PHASES, spansOf, timeIn } from './spans.ts';
import { StageFlags, StageLink } from './stage-link.tsx';

const ROW = 30;
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const DAY_MS = 86_400_000;

export function Timeline({
  run,
  selected,
  find,
}: {
  run: RunView;
  selected?: string;
  find: string;
}) {
  const now = useNow(run.endedAt === undefined);
  const end = Math.max(run.endedAt ?? now, run.startedAt + 1);
  const stages = run.stages.filter(
    (stage) => contains(stage.name, find) || stateOf(stage) === find.trim(),
  );
  const tickAt = (share: number) => {
    const time = wallTime(run.startedAt + (end - run.startedAt) * share, run.timezone);
    return end - run.startedAt > DAY_MS ? time.slice(5, 16) : time.slice(11);
  };
  const critical = new Set(run.criticalPath);
  const { list, scrollerProps, stop } = useRows({
    rows: stages.length,
    rowHeight: ROW,
    headHeight: ROW,
    nameWidth: nameWidth(run.stages) + 120,
    start: [stages.findIndex(({ name }) => name === selected), 0],
  });
  return (
    <>
      <div className="rows timeline" {...scrollerProps}>
        <table
          aria-label="Timeline"
          aria-rowcount={stages.length + 1}
          style={{ height: list.getTotalSize() }}
        >
          <thead>
            <tr style={{ height: ROW }}>
              <th>Stage</th>
              <th className="axis">
                {TICKS.map((share) => (
                  <span
                    key={share}
                    style={{ left: `${share * 100}%`, translate: `${share * -100}%` }}
                  >
                    {tickAt(share)}
                  </span>
                ))}
              </th>
              {PHASES.map((phase) => (
                <th key={phase} className="amount">
                  {phase}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {list.getVirtualItems().map(({ index, start }) => {
              const stage = stages[index];
              return (
                stage && (
                  <tr
                    key={stage.name}
                    aria-rowindex={index + 2}
                    data-critical={critical.has(stage.name)}
                    style={{ top: start, height: ROW }}
                  >
                    <th scope="row">
                      <StageLink
                        name={stage.name}
                        selected={stage.name === selected}
                        title={`${stage.name} ${stateOf(stage)}`}
                        {...stop(index)}
                      >
                        <StateMark state={stateOf(stage)} />
                        <bdi className="clip">{stage.name}</bdi>{' '}
                        <span className="unseen">{stateOf(stage)}</span>
                        <StageFlags stage={stage} />
                        {critical.has(stage.name) && (
                          <span className="flag critical" role="img" title="On the critical path">
                            <Diamond />
                          </span>
                        )}
                      </StageLink>
                    </th>
                    <Spans run={run} stage={stage} end={end} />
                  </tr>
                )
              );
            })}
          </tbody>
        </table>
        {stages.length === 0 && <p className="blank">No stage has that name or state.</p>}
      </div>
      <ul className="bar foot legend">
        <li>
          <i className="swatch waiting" /> waiting for parents or a retry
        </li>
        <li>
          <i className="swatch queued" /> queued for a slot or the cluster
        </li>
        <li>
          <i className="swatch running" /> running
        </li>
        <li>
          <span className="flag critical">
            <Diamond />
          </span>
          critical path
        </li>
      </ul>
    </>
  );
}

function Spans({ run, stage, end }: { run: RunView; stage: StageBrief; end: number }) {
  const retried = !stage.reused && (stage.attempts > 1 || stage.state === 'retrying');
  const { data } = useQuery({ ...stageQuery(run.id, stage.name), enabled: retried });
  const spans = spansOf(run, stage, end, retried ? data?.history : undefined);
  const share = (ms: number) => `${(ms / (end - run.startedAt)) * 100}%`;
  return (
    <>
      <td className={`track ${toneOf(stateOf(stage))}`}>
        {stage.reused && <span className="dim">reused from an earlier run</span>}
        {spans.map(({ phase, from, to, failed }) => (
          <i
            key={from}
            className={failed ? `${phase} bad` : phase}
            title={`${phase} for ${duration(to - from)}${failed ? ', and failed' : ''}`}
            style={{ left: share(from - run.startedAt), width: share(to - from) }}
          />
        ))}
      </td>
      {PHASES.map((phase) => (
        <td key={phase} className="amount">
          {timeIn(spans, phase) >= 50 && duration(timeIn(spans, phase))}
        </td>
      ))}
    </>
  );
}
