/** Lays out nodes as stages. An embedded flow becomes its jobs, named after it. */
import { quote } from '../../../core/wording.ts';
import type { Draft, Stage } from '../draft.ts';
import type { Node } from './project.ts';
import { checkCondition, convertJob, orPlaceholder } from './work.ts';

const DEEPEST_FLOW = 20;

/** Those that no other depends on. Among `.job` files, each is a flow. */
export function endsOf(nodes: Node[]): Node[] {
  const needed = new Set(nodes.flatMap(({ dependencies }) => dependencies));
  return nodes.filter(({ name }) => !needed.has(name));
}

const flowNameOf = ({ own }: Node) => own.get('flow.name')?.value ?? '';

function withAncestors(ends: string[], jobs: Map<string, Node>): Set<string> {
  const names = new Set(ends);
  for (const name of names) for (const need of jobs.get(name)?.dependencies ?? []) names.add(need);
  return names;
}

/** Leaves out the jobs that run only inside other flows, which give them their variables. */
export function standalone(nodes: Node[], jobs: Map<string, Node>, scheduled: string[]): Node[] {
  const embedded = withAncestors(nodes.map(flowNameOf), jobs);
  const others = nodes.map(({ name }) => name).filter((name) => !embedded.has(name));
  const kept = withAncestors([...others, ...scheduled], jobs);
  return kept.size ? nodes.filter(({ name }) => kept.has(name)) : nodes;
}

/** A `.job` of type `flow` runs another flow of the project, under its own properties. */
function embeddedIn(node: Node, jobs: Map<string, Node>): Node[] | undefined {
  if (node.nodes || node.own.get('type')?.value !== 'flow') return node.nodes;
  const names = withAncestors([flowNameOf(node)], jobs);
  const given = new Map(
    [...node.own].filter(([key]) => !/^(type|flow\.name|dependencies|condition)$/.test(key)),
  );
  const nodes = [...names].flatMap((name) => jobs.get(name) ?? []).reverse();
  return nodes.map((inner) => ({ ...inner, shared: [given, ...inner.shared] }));
}

export interface Layout {
  draft: Draft;
  files: Stage['files'];
  /** The project's `.job` files, by name. */
  jobs: Map<string, Node>;
}

/** Gives the stage that stands for each node. Those with no dependency need `first`. */
export function layOut(
  nodes: Node[],
  prefix: string,
  layout: Layout,
  first: string[] = [],
  depth = 0,
) {
  const { draft, files, jobs } = layout;
  const stageOf = new Map<string, string>();
  const named = nodes.map((node) => {
    const name = draft.claim('stages', prefix + node.name, node.source);
    if (!stageOf.has(node.name)) stageOf.set(node.name, name);
    else
      draft.list(
        node.source,
        `Another job is also called ${quote(node.name)}. This one is now ${quote(name)}, and nothing needs it.`,
      );
    return [node, name] as const;
  });

  for (const [node, name] of named) {
    const needs = node.dependencies.map((dependency) => {
      const known = stageOf.get(dependency);
      if (known !== undefined) return known;
      const source = node.own.get('dependencies')?.source ?? node.source;
      const missing = draft.claim('stages', prefix + dependency, source);
      draft.stages.set(missing, draft.placeholder(source, `There is no job ${quote(dependency)}.`));
      stageOf.set(dependency, missing);
      return missing;
    });
    let before = needs.length ? [...new Set(needs)] : first;
    const inner = embeddedIn(node, jobs);
    const work = !inner
      ? convertJob(node, files, draft)
      : orPlaceholder(draft, () => {
          checkCondition(node);
          if (inner.length === 0 || depth >= DEEPEST_FLOW) {
            return draft.placeholder(
              node.source,
              'This embedded flow is missing, or holds itself.',
            );
          }
          const stages = layOut(inner, `${name}.`, layout, before, depth + 1);
          const ends = endsOf(inner);
          before = (ends.length ? ends : inner).flatMap((end) => stages.get(end.name) ?? []);
          return { shell: 'true' };
        });
    draft.stages.set(name, { needs: before.length ? before : undefined, ...work });
  }
  return stageOf;
}
