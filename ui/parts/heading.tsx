import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

export function Heading(props: {
  /** For the browser's tab. */
  title: string;
  trail: { name: string; to: string }[];
  name: ReactNode;
  badge?: ReactNode;
  facts: ReactNode;
  actions: ReactNode;
}) {
  return (
    <div className="heading">
      <title>{`${props.title} · Stepwell`}</title>
      <div className="heading-name">
        <nav aria-label="Breadcrumb">
          {props.trail.map(({ name, to }) => (
            <span key={to}>
              <Link to={to}>{name}</Link>
              <ChevronRight />
            </span>
          ))}
        </nav>
        <h1>{props.name}</h1>
        <span role="status">{props.badge}</span>
      </div>
      <div className="buttons">{props.actions}</div>
      <div className="facts">{props.facts}</div>
    </div>
  );
}
