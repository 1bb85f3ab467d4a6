import middy from '@middy/core';
import { Store } from '../adapters/store.ts';
import type { Ports } from '../ports.ts';
import { type Performers, Session } from '../session.ts';

export interface LambdaContext {
  getRemainingTimeInMillis(): number;
}

export type Handler<Event, Result> = (event: Event, context: LambdaContext) => Promise<Result>;

/** Gives the invocation its session, and carries out what it owes whether it returns or throws. */
function withSession(open: (context: LambdaContext) => Session) {
  type Request = { context: LambdaContext & { session?: Session } };
  const settle = async ({ context }: Request) => {
    await context.session?.settle();
  };
  return {
    before({ context }: Request) {
      context.session = open(context);
    },
    after: settle,
    onError: settle,
  };
}

export function handlerOf<Event, Result>(
  ports: Ports,
  performers: Performers,
  work: (session: Session, event: Event) => Promise<Result>,
): Handler<Event, Result> {
  const store = new Store(ports.table);
  // The session keeps to the deadline itself, and must not be cut off while recording a call.
  const handler = middy<Event, Result>({ timeoutEarlyInMillis: 0 })
    .use(
      withSession(
        (context) => new Session(ports, store, performers, context.getRemainingTimeInMillis()),
      ),
    )
    .handler((event: Event, context: unknown) =>
      work((context as { session: Session }).session, event),
    );
  return (event, context) => handler(event, context as Parameters<typeof handler>[1]);
}
