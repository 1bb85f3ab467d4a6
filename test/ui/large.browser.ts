import { expect, it, onTestFinished } from 'vitest';
import { createWorld } from '../support/world.ts';
import { serveWorld } from './simulated.ts';
import { focused, openTab, tabTo, textOf } from './tab.ts';

it('reaches every stage of a run that is too large to draw', async () => {
  const parts = Array.from({ length: 198 }, (_, at) => `part_${at}`);
  const stages = {
    split: { shell: 'true' },
    ...Object.fromEntries(parts.map((name) => [name, { needs: ['split'], shell: 'true' }])),
    merge: { needs: parts, shell: 'true' },
  };
  const world = createWorld({ pipeline: { stages } });
  await world.start().result();
  const server = await serveWorld(world);
  onTestFinished(server.close);
  const page = await openTab(server.urlOf('/runs/all?stage=split'));

  await textOf(page.getByRole('link', { name: /^split/ })).toContain('+139');

  await page.getByRole('button', { name: 'Timeline' }).click();
  await tabTo(page, page.getByRole('link', { name: /^split/ }));
  await page.keyboard.press('End');
  await focused(page).toMatch(/^merge/);
  await page.keyboard.press('Enter');
  await page.getByRole('region', { name: 'Stage merge' }).waitFor();
  expect(await page.getByRole('row').count()).toBeLessThan(40);

  await page.getByLabel('Find a stage').pressSequentially('part_150');
  await expect.poll(() => page.getByRole('rowheader').count()).toBe(1);
  await page.getByRole('link', { name: /^part_150/ }).click();
  await page.getByRole('button', { name: 'Graph' }).click();
  await page.locator('.node[aria-current=true]', { hasText: 'part_150' }).waitFor();
});
