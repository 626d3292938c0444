import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { NODE_PATH, ROOT } from '../../support/installation.ts';

/** An install by npm has the package only if the user added it, and then it may lie beside ours. */
const PACKAGE =
  createRequire(import.meta.url)
    .resolve.paths('electron')
    ?.map((folder) => join(folder, 'electron'))
    .find((folder) => existsSync(folder)) ?? join(ROOT, 'node_modules', 'electron');
/** Where an installer puts the executable, from the folder above its resources. */
const PACKED: Partial<Record<NodeJS.Platform, string>> = { darwin: 'MacOS/Gesso', win32: 'Gesso.exe' };
const DOWNLOAD_LIMIT_MINUTES = 10;
/** With no network the download fails sooner than this, and then one line says all there is to say. */
const NOTICE_DELAY_MS = 2000;

/** The path of Electron's executable, or null. Unlike importing the package, this never downloads it. */
export function installedElectron(): string | null {
  const packed = join(ROOT, '..', '..', PACKED[process.platform] ?? 'gesso-desktop');
  if (basename(ROOT) === 'app' && existsSync(packed)) return packed;
  const pathFile = join(PACKAGE, 'path.txt');
  const executable = existsSync(pathFile) ? readFileSync(pathFile, 'utf8') : 'electron';
  const path = join(process.env.ELECTRON_OVERRIDE_DIST_PATH ?? join(PACKAGE, 'dist'), executable);
  return existsSync(path) ? path : null;
}

export function canDownloadElectron(): boolean {
  return existsSync(PACKAGE);
}

/** Runs Electron's own installer, which checks the archive's hash. Rejects with a short cause. */
export function downloadElectron(): Promise<void> {
  const notice = setTimeout(() => process.stderr.write('Downloading Electron, once…\n'), NOTICE_DELAY_MS);
  const options = {
    env: { ...process.env, NODE_USE_ENV_PROXY: '1', ELECTRON_GET_NO_PROGRESS: '1' },
    timeout: DOWNLOAD_LIMIT_MINUTES * 60_000,
  };
  return new Promise((resolve, reject) => {
    execFile(NODE_PATH, [join(PACKAGE, 'install.js')], options, (error, _stdout, stderr) => {
      clearTimeout(notice);
      if (!error) resolve();
      else if (error.killed) reject(new Error(`it took more than ${DOWNLOAD_LIMIT_MINUTES} minutes`));
      else reject(new Error(/^\w*Error: (.+)/m.exec(stderr)?.[1] ?? 'its installer failed'));
    });
  });
}
