import { shellWords } from '../client/wording.ts';
import type { Options } from './options.ts';

/** A command that can be pasted, and that acts on the same pipeline and target as this one. */
export function commandLine(words: string[], options: Options): string {
  const flag = (name: string, value: string | undefined) => (value ? [name, value] : []);
  return shellWords([
    // npm sets this under npx and in scripts, where `stepwell` alone is not on the user's PATH.
    ...(process.env.npm_command ? ['npx', 'stepwell'] : ['stepwell']),
    ...words,
    ...(options.local ? ['--local'] : []),
    ...(options.emr ? ['--emr'] : []),
    ...flag('-f', options.file),
    ...flag('--stack', options.stack),
    ...flag('--region', options.region),
    ...flag('--profile', options.profile),
  ]);
}
