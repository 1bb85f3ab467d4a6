import type { ReactNode } from 'react';

/** Labelled rows. One with nothing in it is left out. */
export function Pairs({ rows }: { rows: Record<string, ReactNode> }) {
  const filled = Object.entries(rows).filter(([, value]) => value);
  if (!filled.length) return null;
  return (
    <dl className="pairs">
      {filled.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
