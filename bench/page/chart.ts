/** The races as bars, on a white card so that it reads the same on a dark page. */
import { formatNumber } from '../numbers.ts';
import type { Line } from '../row.ts';
import { OVERHEAD, RACES } from './tables.ts';

const WIDTH = 860;
const MARGIN = 20;
const BARS_AT = 290;
const LONGEST_BAR = 300;
const LINE = 28;

const text = (x: number, y: number, words: string, attributes = '') =>
  `<text x="${x}" y="${y}"${attributes}>${words}</text>`;

function bar(line: Line, y: number, longest: number): string[] {
  const seconds = Number(line[OVERHEAD]);
  const length = Math.max(1, Math.round((seconds / longest) * LONGEST_BAR));
  const colour = line['Run by'] === 'Stepwell' ? '#0b6e8a' : '#a3adb8';
  const troubles = Object.entries({ throttled: line.Throttled, failed: line['Failed tasks'] })
    .filter(([, count]) => count)
    .map(([what, count]) => `${formatNumber(Number(count))} ${what}`);
  const note = `<tspan dx="10" fill="#a32d21">${troubles.join(', ')}</tspan>`;
  return [
    text(BARS_AT - 10, y, `${line['Run by']}`, ' text-anchor="end"'),
    `<rect x="${BARS_AT}" y="${y - 14}" width="${length}" height="18" fill="${colour}"/>`,
    text(BARS_AT + length + 8, y, `${formatNumber(seconds)} s${note}`),
  ];
}

export function chartOf(tables: Record<string, Line[]>): string {
  const title = 'Time beyond the work itself (shorter is better)';
  let y = MARGIN + 14;
  const parts = [text(MARGIN, y, title, ' font-size="17" font-weight="600"')];
  for (const [name, heading] of Object.entries(RACES)) {
    const lines = tables[name] ?? [];
    const longest = Math.max(...lines.map((line) => Number(line[OVERHEAD])));
    y += 1.5 * LINE;
    parts.push(text(MARGIN, y, heading, ' font-weight="600"'));
    for (const line of lines) {
      y += LINE;
      parts.push(...bar(line, y, longest));
    }
  }
  const size = `width="${WIDTH}" height="${y + MARGIN}" viewBox="0 0 ${WIDTH} ${y + MARGIN}"`;
  const font = 'font-family="system-ui, sans-serif" font-size="14" fill="#1f2933"';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${size} ${font}>`,
    `<title>${title}</title>`,
    '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
    ...parts,
    '</svg>\n',
  ].join('\n');
}
