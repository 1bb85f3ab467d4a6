/** The rules of sharing, failing and cancelling, with no time, no table and nothing to go wrong. */
import { type Blueprint, jobNamed, labelOf, type RunName, stagesOf, workOf } from './blueprint.ts';

interface StageRun {
  state: 'idle' | 'running' | 'succeeded' | 'aborted';
  parents: StageRun[];
  attempts: number;
  failures: number;
  /** Steps added for it, ever. */
  steps: number;
  work: string;
}

interface Run {
  state: 'running' | 'succeeded' | 'failed' | 'cancelled';
  onFailure: 'cancel' | 'finish';
  /** What it still waits for, parents first. */
  needs: StageRun[];
  /** The aborts that first reached it. */
  causes: string[];
  stages: StageRun[];
  /** The aborts that had reached it when it failed, which are the ones that resuming it revives. */
  failedBy: Set<string>;
}

export class Model {
  readonly stages = new Map<string, StageRun>();
  readonly runs = new Map<string, Run>();
  readonly #blueprint: Blueprint;

  constructor(blueprint: Blueprint) {
    this.#blueprint = blueprint;
  }

  /** Joins a live run, resumes one that failed or was cancelled, and refuses one that succeeded. */
  start(name: RunName): void {
    const past = this.runs.get(labelOf(name));
    if (past?.state === 'running' || past?.state === 'succeeded') return;
    const job = jobNamed(this.#blueprint, name.job);
    const own = new Map<string, StageRun>();
    for (const stage of stagesOf(this.#blueprint, job)) {
      const work = workOf(stage, name);
      const { needs, attempts } = stage.terms[0];
      const parents = needs.map((parent) => own.get(parent) as StageRun);
      const fresh: StageRun = { state: 'idle', parents, attempts, failures: 0, steps: 0, work };
      const shared = this.stages.get(work) ?? fresh;
      if (shared.state === 'aborted' && past?.failedBy.has(work)) shared.state = 'idle';
      this.stages.set(work, shared);
      own.set(stage.name, shared);
    }
    const { onFailure } = job;
    const failedBy = past?.failedBy ?? new Set();
    const needs = [...own.values()];
    this.runs.set(labelOf(name), {
      state: 'running',
      onFailure,
      needs,
      causes: [],
      stages: needs,
      failedBy,
    });
    this.#settle();
  }

  cancel(label: string): void {
    const run = this.runs.get(label);
    if (run?.state === 'running') this.#end(run, 'cancelled');
    this.#settle();
  }

  stepEnds(work: string, how: 'succeeds' | 'fails' | 'fatal'): void {
    const stage = this.stages.get(work) as StageRun;
    if (how === 'succeeds') stage.state = 'succeeded';
    else if (how === 'fatal' || ++stage.failures === stage.attempts) stage.state = 'aborted';
    else stage.steps += 1;
    this.#settle();
  }

  #end(run: Run, otherwise: Run['state']): void {
    run.state = run.causes.length > 0 ? 'failed' : otherwise;
    for (const { state, work } of run.state === 'failed' ? run.stages : []) {
      if (state === 'aborted' || run.causes.includes(work)) run.failedBy.add(work);
    }
    run.needs = [];
  }

  #settle(): void {
    const isDoomed = (stage: StageRun): boolean =>
      stage.state === 'aborted' || stage.parents.some(isDoomed);
    for (const run of [...this.runs.values()].filter(({ state }) => state === 'running')) {
      const aborted = run.needs.filter(({ state }) => state === 'aborted');
      if (run.causes.length === 0) run.causes = aborted.map(({ work }) => work);
      run.needs = run.needs.filter((stage) => stage.state !== 'succeeded' && !isDoomed(stage));
      const givesUp = aborted.length > 0 && run.onFailure === 'cancel';
      if (givesUp || run.needs.length === 0) this.#end(run, 'succeeded');
    }
    const needed = new Set([...this.runs.values()].flatMap(({ needs }) => needs));
    for (const stage of this.stages.values()) {
      const isReady = stage.parents.every(({ state }) => state === 'succeeded');
      if (stage.state === 'running' && !needed.has(stage)) stage.state = 'idle';
      if (stage.state === 'idle' && needed.has(stage) && isReady) {
        Object.assign(stage, { state: 'running', failures: 0, steps: stage.steps + 1 });
      }
    }
  }
}
