import { cpSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** llama.cpp's DLLs crash in the mutex of an older MSVCP140.dll. */
const OLDEST_VERSION = '14.40';

/**
 * Copies the Visual C++ runtime, from Visual Studio's redistributable files, beside each addon in the packed app.
 * Windows looks there first for an addon's DLLs, so the installer needs no administrator and the PC's own runtime
 * does not matter.
 */
export function packVisualCppRuntime(app: string, visualStudio: string | null, arch: string): void {
  if (visualStudio === null) throw new Error('Visual Studio 2022 or later with its C++ tools was not found.');
  const versionFile = join(visualStudio, 'VC', 'Auxiliary', 'Build', 'Microsoft.VCRedistVersion.default.txt');
  const version = readFileSync(versionFile, 'utf8').trim();
  const cwd = join(visualStudio, 'VC', 'Redist', 'MSVC', version, arch);
  const [runtime] = globSync('Microsoft.VC*.CRT', { cwd });
  if (runtime === undefined || version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) < 0) {
    throw new Error(
      `${cwd} holds no Visual C++ runtime of ${OLDEST_VERSION} or later, which the installer must bring. Update Visual Studio.`,
    );
  }
  for (const folder of new Set(globSync('**/*.node', { cwd: app }).map(dirname))) {
    cpSync(join(cwd, runtime), join(app, folder), { recursive: true });
  }
}
