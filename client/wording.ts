export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;

/** Words as a POSIX shell reads them back. */
export const shellWords = (words: string[]): string =>
  words
    .map((word) => (/^\w[\w@%+=:,./~-]*$|^[-./][\w@%+=:,./-]*$/.test(word) ? word : quoted(word)))
    .join(' ');

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;
