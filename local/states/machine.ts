/** Readies a synthesized definition for aws-local-stepfunctions. */
import { StateMachine, type StateMachineDefinition } from 'aws-local-stepfunctions';
import '../with-resolvers.ts';

export type Definition = StateMachineDefinition;
export type State = Definition['States'][string];
export type TaskState = Extract<State, { Type: 'Task' }>;

/** The library would stop a task without a timeout at 60 s. This is all that a timer can hold. */
const NO_TIMEOUT_SECONDS = 24 * 86_400;

export class Machine {
  readonly tasks = new Map<string, TaskState>();
  readonly definition: Definition;

  constructor(definition: Definition) {
    // The library overwrites the Input and StartTime of `$$.Execution` in each branch and redrive.
    const text = JSON.stringify(definition).replaceAll('$$.Execution', () => '$$.WholeExecution');
    this.definition = JSON.parse(text);
    this.#collectTasks(this.definition.States);
  }

  startingAt(state: string): StateMachine {
    // asl-validator checks the definitions in CI, and takes too long for every start.
    const options = { validationOptions: { noValidate: true } };
    return new StateMachine({ ...this.definition, StartAt: state }, options);
  }

  #collectTasks(states: Definition['States']): void {
    for (const [name, state] of Object.entries(states)) {
      if (state.Type === 'Parallel') {
        for (const branch of state.Branches) this.#collectTasks(branch.States);
      } else if (state.Type === 'Task') {
        state.TimeoutSeconds ??= NO_TIMEOUT_SECONDS;
        this.tasks.set(name, state);
      }
    }
  }
}
