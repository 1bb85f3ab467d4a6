import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChevronLeft, ChevronsRight } from 'lucide-react';
import { useState } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import type { JobView } from '../../client/index.ts';
import { RunButton, ScheduleButtons } from '../actions/job-actions.tsx';
import { contains, count } from '../format.ts';
import { NextFire, Schedule } from '../jobs/table.tsx';
import { SearchBox } from '../parts/fields.tsx';
import { Heading } from '../parts/heading.tsx';
import { Loaded, Notice } from '../parts/loaded.tsx';
import { stateOf, Tally } from '../parts/state.tsx';
import { Zone } from '../parts/time.tsx';
import { jobPath, runPath, useChoices } from '../paths.ts';
import { jobQuery } from '../queries.ts';
import { Backfill } from './backfill.tsx';
import { Grid } from './grid.tsx';

export function JobPage() {
  const { job = '' } = useParams();
  const [{ before }] = useChoices();
  return (
    <Loaded query={useQuery({ ...jobQuery(job, before), placeholderData: keepPreviousData })}>
      {(view) => (
        <Zone value={view.timezone}>
          <Job job={view} />
        </Zone>
      )}
    </Loaded>
  );
}

function Job({ job }: { job: JobView }) {
  const [{ before, find = '' }, choose] = useChoices();
  const { name, schedule, stages, runs, older, backfill } = job;
  const rows = stages.flatMap((stage, at) => (contains(stage.name, find) ? at : []));
  return (
    <>
      <Heading
        title={name}
        trail={[{ name: 'Jobs', to: '/' }]}
        name={name}
        facts={
          <>
            <span>{count(stages.length, 'stage')}</span>
            {schedule ? <Schedule schedule={schedule} /> : <span>Started by hand</span>}
            {schedule && (
              <span>
                Next: <NextFire schedule={schedule} />
              </span>
            )}
          </>
        }
        actions={
          <>
            <ScheduleButtons job={job} />
            <RunButton job={job} primary />
          </>
        }
      />
      {schedule?.setAside && <Notice>Its schedule is set aside. {schedule.setAside.reason}</Notice>}
      {backfill && <Backfill backfill={backfill} />}
      <section className="card">
        <div className="bar">
          <h2>Runs</h2>
          <SearchBox
            label="Find a stage"
            slash
            value={find}
            onChange={(find) => choose({ find })}
          />
          <GoToRun job={name} />
          {older && (
            <Link className="button" to={jobPath(name, older)}>
              <ChevronLeft /> Older
            </Link>
          )}
          {before && (
            <Link className="button" to={jobPath(name)}>
              Newest <ChevronsRight />
            </Link>
          )}
        </div>
        {runs.length ? (
          <>
            <Grid job={job} rows={rows} />
            <div className="bar foot">
              <Tally
                states={runs.flatMap(({ cells }) =>
                  cells.flatMap((cell) => (cell ? stateOf(cell) : [])),
                )}
              />
              <span className="dim">
                A number counts attempts. A bar is as tall as its run was long.
              </span>
            </div>
          </>
        ) : (
          <p className="blank">{before ? 'There are no older runs.' : 'It has not run yet.'}</p>
        )}
      </section>
    </>
  );
}

function GoToRun({ job }: { job: string }) {
  const [time, setTime] = useState('');
  const navigate = useNavigate();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (time.trim()) void navigate(runPath(`${job}@${time.trim().replaceAll('/', '-')}`));
      }}
    >
      <SearchBox label="Open the run of a date" value={time} onChange={setTime} />
    </form>
  );
}
