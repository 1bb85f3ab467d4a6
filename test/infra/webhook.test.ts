import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { makeWebhookHandler } from '../../functions/listeners/webhook.ts';

let posts = [];
let status = 200;
const server = createServer(async (request, response) => {
  posts.push(await json(request));
  if (status) response.writeHead(status, { location: '/elsewhere' }).end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}/hooks/s3cret`;

beforeEach(() => {
  posts = [];
  status = 200;
});
afterAll(() => server.close().closeAllConnections());

const abort = {
  version: 1,
  deployment: 'prod',
  at: '2027-01-01T03:04:05Z',
  type: 'Stage State Change',
  stageRun: 'ingest@2027-01-01T00:00:00Z',
  state: 'aborted',
  runs: Array.from({ length: 30 }, (_, index) => `job${index}@2027-01-01T00:00:00Z`),
  runCount: 30,
  reason: 'The input is missing',
};

const deliver = (detail, secret = url, remainingMs = 30_000) =>
  makeWebhookHandler({ readSecret: async () => secret })(
    { detail },
    { getRemainingTimeInMillis: () => remainingMs },
  );

it('posts one short notice for an abort that fails thirty runs', async () => {
  await deliver(abort, `${url}\n`);
  expect(posts).toHaveLength(1);
  expect(posts[0].text.split('\n')).toEqual([
    'Stage ingest@2027-01-01T00:00:00Z: aborted',
    'The input is missing',
    expect.stringMatching(/^It fails job0@.* and 20 more$/),
    'To resume one: stepwell retry RUN',
    'Stepwell prod, 2027-01-01T03:04:05Z',
  ]);
});

it("keeps a log's text from pinging anyone or forging a link", async () => {
  await deliver({ ...abort, reason: '<!channel> @here <https://example.com|sign in> *a* &lt;' });
  expect(posts[0].mrkdwn).toBe(false);
  expect(posts[0].text).toContain(
    '&lt;!channel&gt; @\u200Bhere &lt;https://example.com|sign in&gt; *a* &amp;lt;',
  );
});

it.each([429, 500, 302])('fails on the answer %i, so that Lambda tries again', async (answer) => {
  status = answer;
  await expect(deliver(abort)).rejects.toThrow();
  expect(posts).toHaveLength(1);
});

it('gives up on a webhook that never answers', async () => {
  status = 0;
  await expect(deliver(abort, url, 100)).rejects.toMatchObject({ name: 'TimeoutError' });
});

it.each([JSON.stringify({ url }), url.replace('//', '//me:s3cret@')])(
  'says what the secret should hold, without repeating it: %#',
  async (secret) => {
    const error = await deliver(abort, secret).catch((thrown) => thrown);
    expect(error.message).toMatch(/must be the webhook's URL/);
    expect(error.message).not.toContain('s3cret');
  },
);
