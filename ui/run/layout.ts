/** Which stages the graph draws, and where. */
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { nameWidth } from '../format.ts';

const NODE = { padding: 72, height: 48 };

export interface Node {
  name: string;
  needs: string[];
}

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Layout extends Size {
  /** Of every node. */
  size: Size;
  /** Each by its centre. */
  nodes: ({ name: string } & Point)[];
  edges: { from: string; to: string; points: Point[] }[];
}

/** Each stage's parents and then its children. */
export function neighboursOf(stages: Node[]): Map<string, string[]> {
  const neighbours = new Map(stages.map(({ name, needs }) => [name, [...needs]]));
  for (const { name, needs } of stages) {
    for (const parent of needs) neighbours.get(parent)?.push(name);
  }
  return neighbours;
}

/** The `most` stages that are fewest edges from `centre`, with the edges among them. */
export function nearest(stages: Node[], centre: string | undefined, most: number): Node[] {
  const neighbours = neighboursOf(stages);
  const kept = new Set<string>();
  const keep = (name: string) => kept.size < most && neighbours.has(name) && kept.add(name);
  if (centre) keep(centre);
  for (const name of kept) neighbours.get(name)?.forEach(keep);
  for (const { name } of stages) keep(name);
  return stages
    .filter(({ name }) => kept.has(name))
    .map(({ name, needs }) => ({ name, needs: needs.filter((parent) => kept.has(parent)) }));
}

const startWorker = () => new Worker('/layout.js', { type: 'module' });
let spare: Worker | undefined;

/** Lets a worker load while the run is being read. */
export function prepareLayout(): void {
  spare ??= startWorker();
}

/** Worked out in a worker, because a dense graph takes seconds and the page must stay live. */
export function useLayout(nodes: Node[]) {
  return useQuery({
    queryKey: ['layout', nodes],
    staleTime: Infinity,
    placeholderData: keepPreviousData,
    queryFn({ signal }) {
      const worker = spare ?? startWorker();
      spare = undefined;
      const size = { width: nameWidth(nodes) + NODE.padding, height: NODE.height };
      return new Promise<Layout>((resolve, reject) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = () => reject(new Error('The graph could not be drawn. See the timeline.'));
        signal.onabort = () => reject(signal.reason);
        worker.postMessage({ nodes, size });
      }).finally(() => worker.terminate());
    },
  });
}
