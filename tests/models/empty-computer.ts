import { onTestFinished, vi } from 'vitest';
import { openServices } from '../../main/services/services.ts';
import { folderWith } from './fixtures.ts';
import { environmentOf } from './other-apps.ts';

/** The real services, on a computer whose user has an empty home folder. */
export function setUp() {
  const [user, home] = [folderWith(), folderWith()];
  for (const [name, value] of Object.entries(environmentOf(user))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const open = () => {
    const services = openServices({ home });
    onTestFinished(services.close);
    const { library } = services;
    const scan = async () => {
      await library.finder.scan();
      return library.models.value;
    };
    const names = async () => (await scan()).map(({ name }) => name);
    const notes = (kind: 'problems' | 'leftOut') =>
      library.finder.status.value.folders.flatMap((folder) => folder[kind]);
    const resolve = (model: string) => services.presets.resolve({ model, audience: 'app' });
    return { ...services, scan, names, notes, resolve };
  };
  return { user, home, open, ...open() };
}
