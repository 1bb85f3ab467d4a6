import type { Path } from './problems.ts';
import type { Report } from './report.ts';

export function checkLaunch(input: Record<string, unknown>, path: Path, report: Report) {
  if (input.Steps) report.add([...path, 'Steps'], 'Make each step a stage.');
  return input;
}
