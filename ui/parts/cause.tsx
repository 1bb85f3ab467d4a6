import type { ComponentProps } from 'react';
import stripAnsi from 'strip-ansi';
import type { Cause } from '../../client/index.ts';

/** Text that may scroll, which the keyboard can then do too. */
export function Code(props: ComponentProps<'pre'>) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari gives a scrolling box no tab stop
  return <pre tabIndex={0} className="code" {...props} />;
}

export function CauseSummary({ cause }: { cause: Cause }) {
  return (
    <p className="cause">
      {cause.kind !== 'unknown' && <span className="tag bad">{cause.kind}</span>}{' '}
      {stripAnsi(cause.summary)}
    </p>
  );
}

export function CauseLines({ cause: { lines } }: { cause: Cause }) {
  return lines?.length ? <Code>{stripAnsi(lines.join('\n'))}</Code> : null;
}
