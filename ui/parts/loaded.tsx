import type { UseQueryResult } from '@tanstack/react-query';
import { KeyRound, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { needsToken } from '../api.ts';
import { Ago } from './time.tsx';

/** A read that fails leaves the last answer in view, and says how old it is. */
export function Loaded<Data>(props: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  const { data, error, dataUpdatedAt } = props.query;
  if (data === undefined) return error ? <Problem error={error} /> : <Waiting />;
  return (
    <>
      {error && (
        <Notice alert>
          {error.message} This view was last read <Ago at={dataUpdatedAt} />.
        </Notice>
      )}
      {props.children(data)}
    </>
  );
}

export function Waiting({ children = 'Loading…' }: { children?: string }) {
  return (
    <p className="waiting" role="status">
      {children}
    </p>
  );
}

export function Notice({ children, alert }: { children: ReactNode; alert?: boolean }) {
  return (
    <div className="notice warn" role={alert ? 'alert' : undefined}>
      <TriangleAlert />
      <p>{children}</p>
    </div>
  );
}

export function Problem({ error }: { error: Error }) {
  return needsToken(error) ? (
    <div className="empty" role="alert">
      <KeyRound />
      <h1>The console needs its token</h1>
      <p>
        Open the address that <code>stepwell ui</code> or <code>stepwell dev</code> printed. The
        token changes each time that the command starts.
      </p>
    </div>
  ) : (
    <div className="empty" role="alert">
      <TriangleAlert />
      <p>{error.message}</p>
      <Link to="/">All jobs</Link>
    </div>
  );
}
