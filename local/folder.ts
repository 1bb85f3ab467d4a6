/** What the embedded runtime keeps in `.stepwell/`, beside the pipeline file. */
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FORMAT } from '../core/records.ts';
import { Refusal } from '../core/refusal.ts';

export const BUCKET = 'stepwell-local';

export type Folder = ReturnType<typeof folderOf>;

/** Each pipeline file has its own state, and so have its runs on real clusters. */
export function folderOf(pipelineFile: string, emr: boolean) {
  const top = join(fs.realpathSync(dirname(pipelineFile)), '.stepwell');
  const root = join(top, `${basename(pipelineFile)}.${emr ? 'emr' : 'local'}`);
  return {
    top,
    root,
    emr,
    lock: join(root, 'lock'),
    table: join(root, 'table'),
    journal: join(root, 'emr.jsonl'),
    steps: join(root, 'steps'),
    bucket: join(root, 'bucket'),
    node: join(root, 'node'),
    log: join(root, 'runtime.log'),
    presence: join(root, 'runtime.json'),
  };
}

/** Makes the folder if need be. Nothing is touched if a newer Stepwell has used it. */
export function prepareFolder({ top, root }: Folder): void {
  const file = join(top, 'format');
  const format = fs.existsSync(file) ? Number(fs.readFileSync(file, 'utf8')) : 0;
  if (!(format <= FORMAT)) {
    throw new Refusal(
      `${top} was written by a newer Stepwell (this one reads up to format ${FORMAT}). Upgrade Stepwell, or delete that folder to start afresh.`,
    );
  }
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });
  if (format === FORMAT) return;
  writeWhole(join(top, '.gitignore'), '*\n');
  writeWhole(file, `${FORMAT}\n`);
}

/** A reader finds the old content or the new, even if the writer is killed. */
export function writeWhole(file: string, content: string | Uint8Array): void {
  const draft = `${file}.${process.pid}`;
  try {
    fs.writeFileSync(draft, content, { mode: 0o600 });
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Written when a runtime starts, and removed when it ends with no work left. */
export interface Presence {
  pid: number;
  /** Tells a copy of the folder from the one that the runtime is using. */
  root: string;
  /** A folder for sockets and environments, outside the project and with a short path. */
  privateDir: string;
  /** With `--emr`, the settings that chose the AWS account and Region. */
  aws?: string;
}

export function readPresence({ presence }: Folder): Presence | undefined {
  try {
    return JSON.parse(fs.readFileSync(presence, 'utf8'));
  } catch {
    return undefined;
  }
}

/** Its name may have been taken by someone else since the temporary files were cleared. */
export function privateDirOf(folder: Folder): string | undefined {
  const presence = readPresence(folder);
  if (presence?.root !== folder.root) return undefined;
  const stats = fs.lstatSync(presence.privateDir, { throwIfNoEntry: false });
  const ours = stats?.isDirectory() && stats.uid === process.getuid?.() && !(stats.mode & 0o077);
  return ours ? presence.privateDir : undefined;
}

export const controlSocket = (privateDir: string): string => join(privateDir, 'control');

const TROUBLES: [RegExp, string][] = [
  [/ENOSPC|EDQUOT|EFBIG|No space left|quota exceeded|File too large/i, 'the disk is full'],
  [/EACCES|EPERM|Permission denied|not permitted/i, 'permission is denied'],
  [/EROFS|Read-only file system/i, 'the disk is read-only'],
  [/ENOTDIR|EEXIST|EISDIR/, 'a file or folder is in the way'],
];

/** Turns a failure to store something into advice. Any other error is returned as it is. */
export function explainStorage(error: Error, where: string): Error {
  const detail = error.cause instanceof Error ? error.cause.message : error.message;
  const trouble = TROUBLES.find(([pattern]) => pattern.test(detail))?.[1];
  if (!trouble || error instanceof Refusal) return error;
  return new Refusal(
    `Cannot write to ${where}: ${trouble} (${detail}). Nothing is lost: mend that, and the next command carries on.`,
  );
}

export const hasLocalState = (pipelineFile: string, emr: boolean): boolean =>
  fs.existsSync(folderOf(pipelineFile, emr).table);
