import { useEffect, useState } from 'react';
import stripAnsi from 'strip-ansi';
import type { LogQuery } from '../../client/index.ts';
import { call } from '../api.ts';

const TAIL_BYTES = 128 * 1024;
const MOST_BYTES = 32 * 1024 * 1024;
/** A browser cannot scroll a much longer list. */
const MOST_LINES = 400_000;
const FOLLOW_MS = 1000;
/** EMR copies logs to S3 every few minutes, so more can come after the step's end. */
const AFTER_END_MS = 15_000;

export interface LogText {
  lines: string[];
  /** The log begins before `lines` does. */
  cut: boolean;
  /** There is more to read at once. */
  reading: boolean;
  /** Why there is nothing, or nothing more. */
  problem?: string;
}

interface Page {
  lines: string[];
  offset: number;
}

/** Follows a log from its last screenfuls or, with `whole`, from as far back as a page can hold. */
export function useLog({ run, stage, attempt, stream }: LogQuery, whole: boolean): LogText {
  const [log, setLog] = useState<LogText>({ lines: [], cut: false, reading: true });
  useEffect(() => {
    let stopped = false;
    let timer: number | undefined;
    let offset = whole ? -MOST_BYTES : -TAIL_BYTES;
    let pages: Page[] = [];
    let shown: Page | undefined;

    /** Resolves to the pause before the next read. */
    async function read(): Promise<number> {
      const page = await call('logs', { run, stage, attempt, stream, offset });
      if (stopped) return 0;
      if (!page.missing) offset = page.next;
      // An empty first page still says whether the log begins before it.
      if (page.text || !(page.missing || pages.length)) {
        pages.push({ lines: page.text ? linesOf(page.text) : [], offset: page.offset });
      }
      pages = pages.filter((kept) => kept.offset >= offset - MOST_BYTES);
      const fresh = !page.more && shown !== pages.at(-1) ? joined(pages) : undefined;
      if (fresh) shown = pages.at(-1);
      setLog((before) => ({ ...before, ...fresh, reading: page.more, problem: page.missing }));
      if (page.more) return 0;
      return page.ended ? AFTER_END_MS : FOLLOW_MS;
    }

    async function follow() {
      const pause = document.hidden
        ? FOLLOW_MS
        : await read().catch(({ message }: Error) => {
            setLog((before) => ({ ...before, reading: false, problem: message }));
            return FOLLOW_MS * 3;
          });
      if (!stopped) timer = window.setTimeout(follow, pause);
    }

    setLog((before) => ({ ...before, reading: true }));
    void follow();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [run, stage, attempt, stream, whole]);
  return log;
}

function joined(pages: Page[]): Pick<LogText, 'lines' | 'cut'> {
  const lines = pages.flatMap((page) => page.lines);
  return {
    lines: lines.slice(-MOST_LINES),
    cut: lines.length > MOST_LINES || pages[0]?.offset !== 0,
  };
}

/** A progress bar redraws its line after a carriage return. Each drawing becomes a line. */
const linesOf = (text: string) =>
  stripAnsi(text)
    .replace(/\r?\n$/, '')
    .split(/\r?\n|\r/);
