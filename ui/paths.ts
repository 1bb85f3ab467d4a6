import { useSearchParams } from 'react-router';

type Choices = Record<string, string | undefined>;

const segment = (name: string) =>
  encodeURIComponent(name).replaceAll('%40', '@').replaceAll('%3A', ':');

/** Leaves out what is empty. */
export function searchOf(choices: Choices): string {
  const pairs = Object.entries(choices).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : '';
}

export const jobPath = (job: string, before?: string) =>
  `/jobs/${segment(job)}${searchOf({ before })}`;

export const runPath = (run: string, stage?: string) =>
  `/runs/${segment(run)}${searchOf({ stage })}`;

/** What is chosen within a view lives in its address. Choosing adds nothing to the history. */
export function useChoices(): [Choices, (changes: Choices) => void] {
  const [params, setParams] = useSearchParams();
  const choices = Object.fromEntries(params);
  return [choices, (changes) => setParams(searchOf({ ...choices, ...changes }), { replace: true })];
}
