// Wine 10 in a Debian 13 of its own, since Debian 12's Wine 8 cannot start Node 24. It needs root.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseEnv } from 'node:util';
import { update } from '../../../scripts/support/incremental.ts';
import { execute, PLATFORMS_CACHE } from './foreign-app.ts';

const DEBIAN = join(PLATFORMS_CACHE, 'trixie');
const DEBOOTSTRAP = ['--variant=minbase', '--include=wine,wine64', 'trixie'];

/** Where apt finds this machine's own release. */
async function debianMirror() {
  const { VERSION_CODENAME } = parseEnv(readFileSync('/etc/os-release', 'utf8'));
  const query = [
    '--no-release-info',
    '--format',
    '$(REPO_URI)',
    `Release: ${VERSION_CODENAME}`,
    'Component: main',
  ];
  const [mirror] = (await execute('apt-get', 'indextargets', ...query)).split('\n');
  if (!mirror)
    throw new Error(`apt has no source for Debian ${VERSION_CODENAME}, and Wine comes from its mirror.`);
  return mirror;
}

/** Makes a new Windows, with an empty drive C. Its programs have a process table of their own, and end at `close`. */
export async function startWine() {
  if (process.getuid?.() !== 0)
    throw new Error('The tests under Wine need root, for debootstrap and chroot.');
  await update({
    output: DEBIAN,
    recipe: DEBOOTSTRAP,
    make: async (draft) => {
      // What debootstrap mounts must not outlive it, even if it fails.
      await execute('unshare', '--mount', 'debootstrap', ...DEBOOTSTRAP, draft, await debianMirror());
      return [];
    },
  });
  const prefix = mkdtempSync(join(DEBIAN, 'root', 'wine-'));
  const inside = (path: string) => `/${relative(DEBIAN, path)}`;
  const environment = {
    PATH: '/usr/sbin:/usr/bin',
    HOME: inside(prefix),
    LANG: 'C.UTF-8',
    WINEPREFIX: inside(prefix),
    WINEDEBUG: '-all',
    // No .NET, browser engine or desktop menu.
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  };
  let count = 0;

  /** Node under Wine cannot use a Unix pipe, so a program's output goes to files. */
  function start(command: string[], env: Record<string, string | undefined> = {}) {
    const paths = ['stdout', 'stderr'].map((name) => join(prefix, `${count}.${name}`));
    count++;
    const files = paths.map((path) => openSync(path, 'w'));
    const isolation = ['--mount', '--mount-proc', `--root=${DEBIAN}`, `--wd=${inside(prefix)}`];
    const child = spawn('unshare', [...isolation, ...command], {
      env: { ...environment, ...env },
      stdio: ['ignore', ...files],
    });
    for (const file of files) closeSync(file);
    const output = () => ({ stdout: readFileSync(paths[0], 'utf8'), stderr: readFileSync(paths[1], 'utf8') });
    return { output, finished: once(child, 'exit').then(([code]) => ({ code, ...output() })) };
  }

  async function run(...command: string[]) {
    const { code, stdout, stderr } = await start(command).finished;
    if (code !== 0) throw new Error(`${command.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  // Otherwise the server leaves with the last program, and each command boots Windows again.
  await run('wineserver', '--persistent');
  await run('wine', 'winecfg', '-v', 'win10');

  return {
    driveC: join(prefix, 'drive_c'),
    start: (command: string[], env?: Record<string, string | undefined>) => start(['wine', ...command], env),
    /** The running copies of a program, by Windows' own process ids. */
    async processes(program: string) {
      const table = await run('wine', 'wmic', 'process', 'get', 'Name,ParentProcessId,ProcessId');
      // The table is in UTF-16.
      const rows = table
        .replaceAll('\0', '')
        .split('\n')
        .map((row) => row.split(/\s+/));
      return rows.filter(([name]) => name === program).map(([, parent, id]) => ({ parent, id }));
    },
    /** As the Task Manager ends a process: at once, and not its children. */
    kill: (id: string) => run('wine', 'taskkill', '/f', '/pid', id),
    async close() {
      await run('wineserver', '--kill');
      await run('wineserver', '--wait');
      rmSync(prefix, { recursive: true });
    },
  };
}
