/** One cluster's life, and the queue of its steps. */
import type * as Emr from '@aws-sdk/client-emr';
import { after, announce } from '../service.ts';
import type {
  ClusterEnd,
  ClusterRecord,
  EmrContext,
  Ending,
  Running,
  StepRecord,
  Stop,
} from './model.ts';

const WEEK_MS = 7 * 86_400_000;
const UP: Emr.ClusterState[] = ['RUNNING', 'WAITING'];
const ORDERLY = ['USER_REQUEST', 'ALL_STEPS_COMPLETED'];

export class Cluster {
  readonly record: ClusterRecord;
  /** The steps that EMR still remembers, oldest first. */
  readonly steps = new Map<string, StepRecord>();
  readonly active = new Set<StepRecord>();
  readonly #running = new Map<StepRecord, Running>();
  readonly #signalled = new WeakSet<StepRecord>();
  readonly #context: EmrContext;
  /** Stands for the stretch of idleness that is being timed. */
  #idleSpell: object | undefined;

  constructor(record: ClusterRecord, context: EmrContext) {
    this.record = record;
    this.#context = context;
  }

  get acceptsSteps(): boolean {
    return !this.record.state.startsWith('TERMINAT');
  }

  /** Takes it from STARTING to ready, or to `failure`. */
  boot(failure?: ClusterEnd): void {
    const { clock, behaviour } = this.#context;
    this.#become('STARTING');
    after(clock, behaviour.startingMs, () => {
      if (!this.acceptsSteps) return;
      if (failure && failure.code !== 'BOOTSTRAP_FAILURE') return this.end(failure);
      this.#become('BOOTSTRAPPING');
      after(clock, behaviour.bootstrappingMs, () => {
        if (!this.acceptsSteps) return;
        if (failure) return this.end(failure);
        this.record.startedAt = clock.now();
        this.#become('RUNNING');
        this.#advance();
      });
    });
  }

  /** Carries on from saved records. Their last events may never have arrived, and are sent again. */
  resume(steps: StepRecord[]): void {
    for (const step of steps) {
      this.steps.set(step.id, step);
      this.#announceStep(step);
      if (step.endedAt !== undefined) continue;
      this.active.add(step);
      if (step.startedAt !== undefined) this.#run(step);
      if (step.cancel) this.#deliverCancel(step, step.cancel);
    }
    if (this.record.state === 'TERMINATING') this.#shutDown();
    else if (UP.includes(this.record.state)) this.#advance();
    else if (this.acceptsSteps) this.boot();
  }

  add(steps: StepRecord[]): void {
    this.#context.save(steps);
    for (const step of steps) {
      this.steps.set(step.id, step);
      this.active.add(step);
      this.#announceStep(step);
    }
    this.#prune();
    this.#idleSpell = undefined;
    after(this.#context.clock, this.#context.behaviour.stepStartMs, () => this.#advance());
  }

  /** A request, which a step that ends meanwhile outruns. */
  cancel(step: StepRecord, how: Stop): void {
    step.cancel = how;
    if (step.state === 'CANCEL_PENDING') this.#context.save([step]);
    else this.#move(step, 'CANCEL_PENDING');
    this.#deliverCancel(step, how);
  }

  end(reason: ClusterEnd): void {
    if (!this.acceptsSteps) return;
    this.record.reason = reason;
    this.#become('TERMINATING');
    this.#shutDown();
  }

  #shutDown(): void {
    const { clock, behaviour } = this.#context;
    const orderly = ORDERLY.includes(this.record.reason?.code ?? '');
    for (const step of [...this.active]) {
      const running = this.#running.get(step);
      running?.stop('kill');
      step.message = 'Job terminated';
      const state = running && !orderly ? behaviour.stepsOfDeadCluster : 'CANCELLED';
      this.#finish(step, state, behaviour.eventsForStepsOfDeadCluster);
    }
    after(clock, behaviour.terminatingMs, () => {
      this.record.endedAt = clock.now();
      this.#become(orderly ? 'TERMINATED' : 'TERMINATED_WITH_ERRORS');
    });
  }

  #deliverCancel(step: StepRecord, how: Stop): void {
    after(this.#context.clock, this.#context.behaviour.cancelMs, () => {
      if (!this.active.has(step)) return;
      this.#signalled.add(step);
      const running = this.#running.get(step);
      if (running) running.stop(how);
      else this.#settle(step, { succeeded: false });
    });
  }

  #advance(): void {
    if (!UP.includes(this.record.state)) return;
    const { clock, behaviour } = this.#context;
    const slots = Math.min(this.record.concurrency, behaviour.maxConcurrency);
    for (const step of this.active) {
      if (this.#running.size >= slots) break;
      if (step.state !== 'PENDING' || step.createdAt + behaviour.stepStartMs > clock.now())
        continue;
      step.startedAt = clock.now();
      this.#move(step, 'RUNNING');
      this.#run(step);
    }
    const state = this.active.size > 0 ? 'RUNNING' : 'WAITING';
    const { launch } = this.record;
    if (state === 'WAITING' && launch && !launch.Instances?.KeepJobFlowAliveWhenNoSteps) {
      this.end({ code: 'ALL_STEPS_COMPLETED', message: 'Steps completed' });
      return;
    }
    if (state !== this.record.state) this.#become(state);
    this.#timeIdleness();
  }

  #run(step: StepRecord): void {
    const running = this.#context.runner(step);
    this.#running.set(step, running);
    void running.ended.then((ending) => this.active.has(step) && this.#settle(step, ending));
  }

  #settle(step: StepRecord, ending: Ending): void {
    const { clock, behaviour } = this.#context;
    if (this.#signalled.has(step)) {
      step.message = 'Cancelled by user';
      this.#finish(step, 'CANCELLED');
    } else if (ending.state === 'INTERRUPTED' && behaviour.interruptedResumesMs !== undefined) {
      this.#running.delete(step);
      this.#move(step, 'INTERRUPTED');
      after(clock, behaviour.interruptedResumesMs, () => {
        if (step.state !== 'INTERRUPTED' || !this.active.has(step)) return;
        this.#move(step, 'PENDING');
        this.#advance();
      });
    } else if (ending.state || ending.succeeded) {
      this.#finish(step, ending.state ?? 'COMPLETED');
    } else {
      const { reason = 'Unknown Error.', message, logFile } = ending;
      step.failure = { Reason: reason, Message: message, LogFile: logFile };
      this.#finish(step, 'FAILED');
      this.#actOnFailure(step);
    }
    this.#advance();
  }

  #actOnFailure({ actionOnFailure }: StepRecord): void {
    if (actionOnFailure === 'CANCEL_AND_WAIT') {
      for (const step of [...this.active]) this.#finish(step, 'CANCELLED');
    } else if (actionOnFailure !== 'CONTINUE') {
      this.end({ code: 'STEP_FAILURE', message: 'Shut down as step failed' });
    }
  }

  #finish(step: StepRecord, state: Emr.StepState, announced = true): void {
    this.active.delete(step);
    this.#running.delete(step);
    step.endedAt = this.#context.clock.now();
    this.#move(step, state, announced);
  }

  /** Auto-termination sees pending steps and YARN applications, but not a running shell step. */
  #timeIdleness(): void {
    const policy = this.record.launch?.AutoTerminationPolicy;
    if (!policy) return;
    if ([...this.active].some((step) => this.#running.get(step)?.keepsClusterAwake ?? true)) {
      this.#idleSpell = undefined;
    } else if (!this.#idleSpell) {
      const spell = {};
      this.#idleSpell = spell;
      after(this.#context.clock, (policy.IdleTimeout ?? 3600) * 1000, () => {
        if (this.#idleSpell !== spell) return;
        const message = 'Terminated according to the attached auto-termination policy';
        this.end({ code: 'USER_REQUEST', message });
      });
    }
  }

  #prune(): void {
    const weekAgo = this.#context.clock.now() - WEEK_MS;
    for (const step of this.steps.values()) {
      if (this.steps.size <= (step.createdAt < weekAgo ? 1_000 : 10_000)) return;
      if (!this.active.has(step)) this.steps.delete(step.id);
    }
  }

  #move(step: StepRecord, state: Emr.StepState, announced = true): void {
    step.state = state;
    this.#context.save([step]);
    if (announced && state !== 'INTERRUPTED') this.#announceStep(step);
  }

  #announceStep(step: StepRecord): void {
    announce(this.#context, 'aws.emr', 'EMR Step Status Change', {
      severity: step.state === 'FAILED' ? 'ERROR' : 'INFO',
      actionOnFailure: step.actionOnFailure,
      stepId: step.id,
      name: step.name,
      clusterId: step.host,
      state: step.state,
      message: `Step ${step.id} (${step.name}) in Amazon EMR cluster ${step.host} is ${step.state}.`,
    });
  }

  #become(state: Emr.ClusterState): void {
    const { id, name, reason } = this.record;
    this.record.state = state;
    this.#context.save([this.record]);
    if (state === 'TERMINATING') return;
    announce(this.#context, 'aws.emr', 'EMR Cluster State Change', {
      severity: state === 'TERMINATED_WITH_ERRORS' ? 'CRITICAL' : 'INFO',
      stateChangeReason: JSON.stringify({ code: reason?.code ?? '', message: reason?.message }),
      name,
      clusterId: id,
      state,
      message: `Amazon EMR cluster ${id} (${name}) is ${state}.`,
    });
  }
}
