import { curveBumpX, line } from 'd3-shape';
import { Share2, ZoomIn, ZoomOut } from 'lucide-react';
import { type KeyboardEvent, useLayoutEffect, useMemo, useRef, useState } from 'react';
import type { RunView, StageBrief } from '../../client/index.ts';
import { number } from '../format.ts';
import { Notice, Waiting } from '../parts/loaded.tsx';
import { StateMark, stateOf, toneOf } from '../parts/state.tsx';
import { Elapsed } from '../parts/time.tsx';
import { type Layout, nearest, neighboursOf, type Point, useLayout } from './layout.ts';
import { StageFlags, StageLink } from './stage-link.tsx';

/** More than this cannot be read as a picture. The timeline lists them all. */
const MOST_DRAWN = 60;
const TALLEST = 400;
const SCALE = { least: 0.2, legible: 0.8, most: 1.5, step: 1.25 };

const curve = line<Point>(
  ({ x }) => x,
  ({ y }) => y,
).curve(curveBumpX);

type Props = { run: RunView; selected: string | undefined };

export function Graph({ run, selected }: Props) {
  const nodes = useMemo(() => nearest(run.stages, selected, MOST_DRAWN), [run.stages, selected]);
  const { data, error } = useLayout(nodes);
  if (error) return <Notice>{error.message}</Notice>;
  return data ? (
    <Drawing run={run} selected={selected} layout={data} />
  ) : (
    <Waiting>Drawing…</Waiting>
  );
}

function Drawing({ run, selected, layout }: Props & { layout: Layout }) {
  const { width, height, size, nodes, edges } = layout;
  const frame = useRef<HTMLDivElement>(null);
  const [scale, setScale] = useState(1);
  const stages = new Map(run.stages.map((stage) => [stage.name, stage]));
  const drawn = new Set(nodes.map(({ name }) => name));
  const neighbours = useMemo(() => neighboursOf(run.stages), [run.stages]);
  const next = new Map(run.criticalPath.map((name, at) => [name, run.criticalPath[at + 1]]));
  const tabStop = selected && drawn.has(selected) ? selected : nodes[0]?.name;
  const zoom = (by: number) => setScale(Math.max(SCALE.least, Math.min(scale * by, SCALE.most)));

  useLayoutEffect(() => {
    const fitting = Math.min(1, (frame.current?.clientWidth ?? width) / width, TALLEST / height);
    setScale(Math.max(fitting, SCALE.legible));
  }, [width, height]);
  useLayoutEffect(() => {
    const [node, box] = [nodes.find(({ name }) => name === selected), frame.current];
    if (node)
      box?.scrollTo(node.x * scale - box.clientWidth / 2, node.y * scale - box.clientHeight / 2);
  }, [nodes, selected, scale]);

  const step = (event: KeyboardEvent, from: Point) => {
    const direction = DIRECTIONS[event.key];
    if (!direction || event.altKey || event.metaKey) return;
    event.preventDefault();
    frame.current?.querySelectorAll('a')[toward(nodes, from, direction)]?.focus();
  };

  return (
    <>
      <div className="graph" ref={frame} style={{ maxHeight: TALLEST }}>
        <div style={{ width, height, zoom: scale }}>
          <svg width={width} height={height} aria-hidden="true">
            {edges.map(({ from, to, points }) => (
              <path
                key={`${from}/${to}`}
                d={curve(points) ?? ''}
                data-critical={next.get(from) === to}
                data-near={from === selected || to === selected}
              />
            ))}
          </svg>
          {nodes.map((node) => {
            const stage = stages.get(node.name);
            const unseen = neighbours.get(node.name)?.filter((name) => !drawn.has(name)).length;
            return (
              stage && (
                <StageLink
                  key={node.name}
                  name={node.name}
                  selected={node.name === selected}
                  className={`node ${toneOf(stateOf(stage))}`}
                  style={{ ...size, left: node.x - size.width / 2, top: node.y - size.height / 2 }}
                  tabIndex={node.name === tabStop ? 0 : -1}
                  onKeyDown={(event) => step(event, node)}
                >
                  <Label stage={stage} />
                  {unseen ? (
                    <sup title="Neighbours that are not drawn">+{number(unseen)}</sup>
                  ) : null}
                </StageLink>
              )
            );
          })}
        </div>
      </div>
      <div className="bar foot">
        <ul className="legend">
          <li>
            <i className="swatch critical" /> critical path
          </li>
          <li>
            <Share2 /> shared
          </li>
          {nodes.length < stages.size && (
            <li>
              Drawn: the {nodes.length} stages nearest the chosen one. The timeline lists all{' '}
              {number(stages.size)}.
            </li>
          )}
        </ul>
        <button
          type="button"
          className="icon-button"
          title="Zoom out"
          onClick={() => zoom(1 / SCALE.step)}
        >
          <ZoomOut />
        </button>
        <button
          type="button"
          className="icon-button"
          title="Zoom in"
          onClick={() => zoom(SCALE.step)}
        >
          <ZoomIn />
        </button>
      </div>
    </>
  );
}

function Label({ stage }: { stage: StageBrief }) {
  const { name, attempts, reused, startedAt, endedAt } = stage;
  return (
    <>
      <StateMark state={stateOf(stage)} />
      <span className="node-name">
        <bdi className="clip" title={name}>
          {name}
        </bdi>
        <StageFlags stage={stage} />
      </span>{' '}
      <small className="clip">
        {stateOf(stage)}
        {startedAt && (
          <>
            {' · '}
            <Elapsed from={startedAt} to={endedAt} />
          </>
        )}
        {attempts > 1 && !reused && ` · ×${attempts}`}
      </small>
    </>
  );
}

const DIRECTIONS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/** The place of the nearest point that lies that way, or -1. */
function toward(points: Point[], from: Point, direction: Point): number {
  const distances = points.map(({ x, y }) => {
    const ahead = (x - from.x) * direction.x + (y - from.y) * direction.y;
    // A step sideways costs more than any step within a column, so that every stage can be reached.
    return ahead > 0 ? Math.abs(x - from.x) * 1000 + Math.abs(y - from.y) : Infinity;
  });
  const least = Math.min(...distances);
  return least === Infinity ? -1 : distances.indexOf(least);
}
