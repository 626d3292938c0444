// What electron-builder calls, before and after it copies the app.
import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Arch, type AfterPackContext } from 'electron-builder';
import { NOTICES_PATH, ROOT } from '../../main/support/installation.ts';
import { findVisualStudio } from '../bootstrap/visual-studio.js';
import { installerNotices } from '../notices/notices.ts';
import { packVisualCppRuntime } from './visual-cpp.ts';

export function beforePack({ electronPlatformName, arch }: AfterPackContext): void {
  const target = `${electronPlatformName} on ${Arch[arch]}`;
  const host = `${process.platform} on ${process.arch}`;
  if (target !== host) {
    throw new Error(
      `An app for ${target} cannot be packed here: the addon and the engine's Node are for ${host}.`,
    );
  }
}

export async function afterPack({ packager, appOutDir }: AfterPackContext): Promise<void> {
  const app = join(packager.getResourcesDir(appOutDir), 'app');
  if (process.platform === 'win32') packVisualCppRuntime(app, findVisualStudio(), process.arch);
  writeFileSync(join(app, relative(ROOT, NOTICES_PATH)), await installerNotices(app));
}
