import { describe, expect, it } from 'vitest';
import { HOUR } from '../support/world.ts';
import { clientOf, shell } from './drive.ts';

/** A stage whose step is running, and whose log is whatever the test says. */
async function logging(text) {
  const stack = clientOf({ stages: { load: shell(), later: shell('load') } });
  const log = { bytes: Buffer.from(text) };
  stack.connection.readLog = async ({ offset, limit }) => {
    const from = offset < 0 ? Math.max(log.bytes.length + offset, 0) : offset;
    const base64 = log.bytes.subarray(from, from + limit).toString('base64');
    return { base64, offset: from, size: log.bytes.length };
  };
  stack.world.script('load', { duration: HOUR });
  await stack.client.start();
  await stack.running('load');
  const read = (more) =>
    stack.client.logs({ run: 'all', stage: 'load', stream: 'stdout', ...more });
  return { ...stack, log, read };
}

describe('a log', () => {
  it('comes in pages that join up, whatever its characters', async () => {
    const text = '数据已经加载 🙂\n'.repeat(30_000);
    const { read } = await logging(text);

    const pages = [await read()];
    while (pages.at(-1).more) pages.push(await read({ offset: pages.at(-1).next }));

    expect(pages.length).toBeGreaterThan(2);
    expect(pages.map((page) => page.text).join('') === text).toBe(true);
  });

  it('holds back half a line, so that a secret written in two parts is masked', async () => {
    const { read, log, world } = await logging('starting\npassword=');
    const first = await read();

    log.bytes = Buffer.from('starting\npassword=swordfish\nno line break');
    await world.settle();
    const second = await read({ offset: first.next });

    expect([first.text, first.ended]).toEqual(['starting\n', false]);
    expect([second.text, second.ended]).toEqual(['password=***\nno line break', true]);
  });

  it('begins its tail at a whole line', async () => {
    const { read } = await logging('token=swordfish\nlast\n');

    expect((await read({ offset: -12 })).text).toBe('last\n');
  });

  it('says why there is none', async () => {
    const { read } = await logging('');

    expect((await read({ stage: 'later' })).missing).toBe('later has had no step.');
    await expect(read({ attempt: 3 })).rejects.toThrow('it has had 1 attempt');
    await expect(read({ stage: 'laod' })).rejects.toThrow('Did you mean "load"?');
  });
});
