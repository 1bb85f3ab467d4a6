import { count } from '../../client/wording.ts';
import { formatProblems } from '../../core/pipeline/problems.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { type ImportFormat, type ImportOptions, importPipeline } from '../import/index.ts';
import { styled } from '../terminal/lines.ts';
import { stderr } from '../terminal/screen.ts';

export async function convert(
  format: ImportFormat,
  path: string,
  { cluster, timezone }: ImportOptions,
): Promise<ExitCode> {
  const { yaml, unconverted } = await importPipeline(format, path, { cluster, timezone });
  process.stdout.write(yaml);
  if (unconverted.length === 0) return EXIT.ok;
  const total = styled('yellow', `${count(unconverted.length, 'thing')} did not convert.`);
  stderr.print([...formatProblems(unconverted).split('\n'), '', total]);
  return EXIT.failed;
}
