/** The local EMR's records on disk: a line for each change, written before the change has effect. */
import * as fs from 'node:fs';
import type { EmrRecord } from '../emr/model.ts';
import { writeWhole } from '../folder.ts';

const WEEK_MS = 7 * 86_400_000;

const lineOf = (records: EmrRecord[]) => `${JSON.stringify(records)}\n`;

export function openJournal(file: string) {
  const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n') : [];
  // What follows the last line break was cut short, so nothing has acted on it.
  const saved: EmrRecord[] = lines.slice(0, -1).flatMap((line) => JSON.parse(line));
  const latest = new Map(saved.map((record) => [record.id, record]));
  writeWhole(file, lineOf([...latest.values()]));
  return {
    records: [...latest.values()],
    save(records: EmrRecord[]): void {
      fs.appendFileSync(file, lineOf(records));
      for (const record of records) latest.set(record.id, record);
    },
    /** For when no run is live, so that nothing will ask about a step again. */
    forgetSteps(): void {
      const recent = ({ endedAt = Infinity }: EmrRecord) => endedAt > Date.now() - WEEK_MS;
      const clusters = [...latest.values()].filter(({ kind }) => kind === 'cluster');
      writeWhole(file, lineOf(clusters.filter(recent)));
    },
  };
}
