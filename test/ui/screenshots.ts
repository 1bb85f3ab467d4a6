/** `tsx test/ui/screenshots.ts FOLDER` saves every view of the sample, in light and dark. */
import { join } from 'node:path';
import { launchBrowser } from './browser.ts';
import { sampleWorld } from './sample.ts';
import { serveWorld } from './simulated.ts';

const [folder = '.cache/screenshots', only = ''] = process.argv.slice(2);
const NIGHT = '2027-01-03T01:00:00Z';

const click = (page, name) => page.getByRole('button', { name }).first().click();
const VIEWS = {
  jobs: ['/'],
  grid: ['/jobs/revenue'],
  failed: [`/runs/revenue@${NIGHT}`],
  timeline: [`/runs/revenue@${NIGHT}?view=timeline&q=memory`],
  live: [`/runs/ranking@${NIGHT}`],
  start: ['/jobs/revenue', (page) => click(page, 'Run…')],
  'retry-all': ['/', (page) => click(page, 'Retry both')],
  backfill: [
    '/jobs/revenue',
    async (page) => {
      await click(page, 'Backfill…');
      await page.getByLabel('From').fill('2026-12-01');
      await page.getByLabel('To', { exact: true }).fill('2026-12-14');
    },
  ],
};

const { world, connection } = await sampleWorld();
const server = await serveWorld(world, connection);
const browser = await launchBrowser();
try {
  const page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    deviceScaleFactor: 1.5,
  });
  page.on('pageerror', console.error);
  for (const [name, [path, act]] of Object.entries(VIEWS)) {
    if (!name.match(only)) continue;
    await page.clock.setFixedTime(world.clock.now());
    await page.goto(server.urlOf(path));
    await act?.(page);
    await page.waitForTimeout(2500);
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true });
    }
  }
} finally {
  await browser.close();
  await server.close();
}
