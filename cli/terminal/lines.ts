/** Lines are data until they are painted, so no one's text can reach the terminal as a command. */
import { stripVTControlCharacters, styleText } from 'node:util';
import stringWidth from 'string-width';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Span = string | { text: string; style: Style };
export type Line = Span | Span[];

export const styled = (style: Style, text: string): Span => ({ text, style });
export const bold = (text: string): Span => styled('bold', text);
export const dim = (text: string): Span => styled('dim', text);

/** Drops escape sequences, and turns any other control character into a space. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, ' ');
}

export function paint(line: Line, colour: boolean): string {
  const paintSpan = (span: Span): string => {
    if (typeof span === 'string') return printable(span);
    const text = printable(span.text);
    return colour && text ? styleText(span.style, text, { validateStream: false }) : text;
  };
  return [line].flat().map(paintSpan).join('').trimEnd();
}

export const indent = (lines: Line[]): Line[] => lines.map((line) => ['  ', line].flat());

/** Lines up cells in columns, leaving out the columns that are empty. */
export function columns(rows: Line[][]): Span[][] {
  const sized = rows.map((row) =>
    row.map((cell) => ({ cell, width: stringWidth(paint(cell, false)) })),
  );
  const widths: number[] = [];
  for (const row of sized) {
    for (const [at, { width }] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, width);
  }
  return sized.map((row) =>
    row.flatMap(({ cell, width }, at) => {
      const column = widths[at] ?? 0;
      return column === 0 ? [] : [cell, ' '.repeat(column - width + 2)].flat();
    }),
  );
}
