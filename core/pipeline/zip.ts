import { posix } from 'node:path';
import { Refusal } from '../refusal.ts';
import { quote } from '../wording.ts';
import { count, LIMITS, mebibytes } from './limits.ts';

export interface ZipEntry {
  name: string;
  size: number;
  executable: boolean;
  read(): Uint8Array;
}

export function readZip(shown: string, bytes: Uint8Array): ZipEntry[] {
  throw new Refusal(`${quote(shown)} is a zip, which cannot be read yet.`);
}
