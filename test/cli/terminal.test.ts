import stringWidth from 'string-width';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { columns, paint, styled } from '../../cli/terminal/lines.ts';
import { showProgress } from '../../cli/terminal/progress.ts';
import { Screen } from '../../cli/terminal/screen.ts';

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubEnv('TERM', 'xterm');
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

function window({ isTTY = true, colours = false } = {}) {
  const stream = { isTTY, columns: 60, rows: 20, text: '', hasColors: () => colours };
  stream.write = (text) => {
    stream.text += text;
  };
  return { stream, screen: new Screen(stream) };
}

const stage = (name, state, more = {}) => ({
  ...{ name, state, attempts: 1, maxAttempts: 3, needs: [], sharedWith: [] },
  ...more,
});

const runOf = (job, stages) => ({
  ...{ id: `${job}@2027-01-01T00:00:00Z`, job, state: 'running', startedAt: Date.now() },
  ...{ counts: {}, stages },
});

it('fits 200 stages in the window, and keeps those that matter', () => {
  const { stream, screen } = window();
  const stages = Array.from({ length: 200 }, (_, at) => stage(`零件-${at}`, 'succeeded'));
  stages[120] = stage('flaky', 'retrying', { reason: 'a long reason '.repeat(20) });
  stages[180] = stage('busy', 'running');
  const progress = showProgress(screen, true);

  progress.update(runOf('big', stages));
  progress.update(runOf('small', [stage('only', 'queued')]));
  vi.advanceTimersByTime(100);

  const lines = stream.text.trimEnd().split('\n');
  expect(lines.length).toBeLessThan(stream.rows);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThan(stream.columns);
  expect(stream.text).toMatch(/flaky.*busy.*186 more.*only/s);
});

it('prints one plain line for each change when piped', () => {
  const { stream, screen } = window({ isTTY: false });
  const progress = showProgress(screen, false);

  for (const state of ['waiting', 'running', 'running', 'succeeded']) {
    progress.update(runOf('job', [stage('load', state)]));
  }

  expect(stream.text).toMatch(/^[\d:]{8} load running\n[\d:]{8} load succeeded\n$/);
});

it('uses colour only where the terminal has it', () => {
  const [plain, coloured] = [window(), window({ colours: true })];

  for (const { screen } of [plain, coloured]) screen.print([styled('red', 'failed')]);

  expect(plain.stream.text).not.toContain('\x1b[31m');
  expect(coloured.stream.text).toContain('\x1b[31mfailed');
});

it("lets no control character through from someone's text", () => {
  expect(paint('a\x1b[2Jb\rc\x07d\x9b1me\u202ef', false)).toBe('ab c de f');
});

it('lines up wide characters', () => {
  const rows = columns([
    ['数据', 'x'],
    ['data', 'y'],
  ]);

  expect(rows.map((row) => paint(row, false))).toEqual(['数据  x', 'data  y']);
});
