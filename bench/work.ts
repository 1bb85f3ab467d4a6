/** The work that is measured, in a form that Stepwell and its peers can both be given. */
import type { Task } from '../local/emr/model.ts';
import { stageOfStep } from '../test/support/scripts.ts';

export interface Piece {
  name: string;
  seconds: number;
  cluster: string;
  needs: string[];
}

export type Work = Piece[];

const LAYER_WIDTH = 100;

const nameOf = (n: number) => `s${n}`;

function pieces(count: number, seconds: number, clusters: number, needs: (n: number) => number[]) {
  return Array.from({ length: count }, (_, n): Piece => {
    const cluster = `j-BENCH${n % clusters}`;
    return { name: nameOf(n), seconds, cluster, needs: needs(n).map(nameOf) };
  });
}

export const SHAPES = {
  independent: (count, seconds, clusters = 1) => pieces(count, seconds, clusters, () => []),
  chain: (count, seconds, clusters = 1) =>
    pieces(count, seconds, clusters, (n) => (n > 0 ? [n - 1] : [])),
  /** One first stage, one last, and all the others between them. */
  fan: (count, seconds, clusters = 1) =>
    pieces(count, seconds, clusters, (n) => {
      if (n === count - 1) return Array.from({ length: count - 2 }, (_, middle) => middle + 1);
      return n > 0 ? [0] : [];
    }),
  /** Each stage needs three of the hundred in the layer before. */
  layers: (count, seconds, clusters = 1) =>
    pieces(count, seconds, clusters, (n) => {
      const above = n - (n % LAYER_WIDTH) - LAYER_WIDTH;
      return above < 0 ? [] : [0, 1, 37].map((offset) => above + ((n + offset) % LAYER_WIDTH));
    }),
} satisfies Record<string, (count: number, seconds: number, clusters?: number) => Work>;

export type Shape = keyof typeof SHAPES;

export const FIVE_IN_A_CHAIN: Work = SHAPES.chain(5, 0).map((piece, n) => ({
  ...piece,
  seconds: [3, 7, 4, 9, 5][n] as number,
}));

export const TWO_HUNDRED: Work = SHAPES.independent(200, 10, 2);

/** Spreads the lengths evenly from half to one and a half times, so that steps end one by one. */
export const staggered = (work: Work): Work =>
  work.map((piece, n) => ({ ...piece, seconds: piece.seconds * (0.5 + ((n * 0.618034) % 1)) }));

export const clustersOf = (work: Work): string[] => [...new Set(work.map((it) => it.cluster))];

export function pipelineOf(work: Work) {
  const stages = work.map(({ name, seconds, cluster, needs }) => {
    return [name, { cluster, needs, shell: `sleep ${seconds}` }];
  });
  return {
    clusters: Object.fromEntries(clustersOf(work).map((id) => [id, { id }])),
    stages: Object.fromEntries(stages),
  };
}

/** The longest path: what the work would take with an orchestrator that took no time. */
export function secondsOfWork(work: Work): number {
  const ends = new Map<string, number>();
  for (const { name, seconds, needs } of work) {
    ends.set(name, seconds + Math.max(0, ...needs.map((parent) => ends.get(parent) ?? 0)));
  }
  return Math.max(...ends.values());
}

/** A script for the local EMR under which each step takes as long as its piece says. */
export function scriptOf(work: Work) {
  const seconds = new Map(work.map((piece) => [piece.name, piece.seconds]));
  return (task: Task) => ({ duration: (seconds.get(stageOfStep(task)) ?? 0) * 1000 });
}

/** Seconds from the end of each stage's last parent to its own add, by EMR's record. */
export function handOffs(work: Work, steps: Task[]): number[] {
  const byName = new Map(steps.map((step) => [stageOfStep(step), step]));
  return work.flatMap(({ name, needs }) => {
    if (needs.length === 0) return [];
    const ready = Math.max(...needs.map((parent) => byName.get(parent)?.endedAt ?? Number.NaN));
    const seconds = ((byName.get(name)?.createdAt ?? Number.NaN) - ready) / 1000;
    if (!(seconds >= 0)) throw new Error(`${name} was not added after its parents ended.`);
    return seconds;
  });
}
