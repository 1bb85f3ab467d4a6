import { Graph, layout } from '@dagrejs/dagre';
import type { Layout, Node, Point, Size } from './layout.ts';

const SPACING = { ranksep: 44, nodesep: 14, edgesep: 10, marginx: 20, marginy: 20 };

self.onmessage = ({ data: { nodes, size } }: MessageEvent<{ nodes: Node[]; size: Size }>) => {
  // dagre keeps nodes in plain objects, where a stage named `constructor` would not be safe.
  const idOf = (name: string) => `stage:${name}`;
  const edges = nodes.flatMap(({ name, needs }) => needs.map((from) => ({ from, to: name })));
  const graph = new Graph().setGraph({ rankdir: 'LR', ...SPACING });
  for (const { name } of nodes) graph.setNode(idOf(name), { ...size });
  for (const { from, to } of edges) graph.setEdge(idOf(from), idOf(to), {});
  layout(graph);

  const { width, height } = graph.graph();
  postMessage({
    width,
    height,
    size,
    nodes: nodes.map(({ name }) => ({ name, ...graph.node(idOf(name)) })),
    edges: edges.map(({ from, to }) => {
      const [start, end] = [graph.node(idOf(from)), graph.node(idOf(to))];
      const bends = graph.edge(idOf(from), idOf(to)).points.slice(2, -2);
      const ends = [
        { x: start.x + size.width / 2, y: start.y },
        { x: end.x - size.width / 2, y: end.y },
      ] as const;
      // An edge that passes a column of stages goes straight through the gap left for it.
      const gaps = bends.flatMap(({ x, y }: Point, at: number) =>
        at % 2 ? [] : [-1, 1].map((side) => ({ x: x + (side * size.width) / 2, y })),
      );
      return { from, to, points: [ends[0], ...gaps, ends[1]] };
    }),
  } satisfies Layout);
};
