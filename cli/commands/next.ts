import { scheduledJob } from '../../client/requests.ts';
import { nextFire } from '../../core/schedule/times.ts';
import { isoTime, parseTime } from '../../core/time.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import type { Options } from '../options.ts';
import { requirePlan } from '../pipeline-file.ts';
import { stderr, stdout } from '../terminal/screen.ts';

export async function next(
  job: string | undefined,
  options: Options & { after?: string; count: number },
): Promise<ExitCode> {
  const plan = await requirePlan(options);
  const { schedule } = scheduledJob(plan, job);
  const after = options.after === undefined ? Date.now() : parseTime(options.after, plan.timezone);
  const times: string[] = [];
  for (let at = nextFire(schedule, after); at !== undefined; at = nextFire(schedule, at)) {
    if (times.push(isoTime(at)) === options.count) break;
  }
  stdout.print(times);
  if (times.length < options.count) stderr.print(['The schedule has no later fire time.']);
  return EXIT.ok;
}
