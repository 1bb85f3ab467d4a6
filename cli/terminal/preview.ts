import type { Preview } from '../../client/index.ts';
import { listOf } from '../../core/wording.ts';
import { columns, dim, indent } from './lines.ts';
import { printJson, stdout } from './screen.ts';

export function printPreview(preview: Preview, { json }: { json?: boolean }): void {
  const rows = preview.stages.map(({ name, effect, otherRuns, changed }) => [
    name,
    effect,
    dim(changed ? 'its definition has changed since' : ''),
    dim(otherRuns.length ? `also needed by ${listOf(otherRuns)}` : ''),
  ]);
  if (json) printJson(preview);
  else stdout.print([preview.summary, ...indent(columns(rows))]);
}
