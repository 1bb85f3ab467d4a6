import type { HadoopJarStepConfig } from '@aws-sdk/client-emr';
import type { StagePlan } from '../../core/plan.ts';
import { Refusal } from '../../core/refusal.ts';
import { guardedStep, NO_STORAGE, type StepContext, stepConfig } from '../../core/step/config.ts';
import { isGuarded } from '../../core/step/guarded.ts';
import { stepSizeProblem } from '../../core/step/size.ts';

export type { StepContext };

function problemOf(stage: StagePlan, context: StepContext): string | undefined {
  const { work } = stage;
  if (stage.bundle && !context.storage) return NO_STORAGE;
  if (work.kind === 'step' && isGuarded(work) && work.args.length === 0) {
    return `${work.jar} needs a command in Args`;
  }
  return stepSizeProblem(stage, context);
}

/** The step for one attempt at a rendered stage. */
export function buildStep(stage: StagePlan, context: StepContext): HadoopJarStepConfig {
  const problem = problemOf(stage, context);
  if (problem) throw new Refusal(`Stage ${stage.name} cannot run: ${problem}.`);
  return stepConfig(stage, context);
}

/** Stops what earlier attempts left behind, and completes only if nothing is left. */
export const buildCleanupStep = (context: StepContext): HadoopJarStepConfig => guardedStep(context);
