import { expect, onTestFinished, test, vi } from 'vitest';
import { findPresetFiles, importFoundPresets } from '../../../main/settings/presets/found.ts';
import { openServices } from '../../../main/services/services.ts';
import { folderWith } from '../../models/fixtures.ts';
import { temporaryHome } from '../../support/home.ts';
import { fixtureText } from './support.ts';

test("LM Studio's presets are imported once each, and a broken one is named", async () => {
  const home = folderWith({
    '.lmstudio/config-presets/a.preset.json': fixtureText('lm-studio.preset.json'),
    '.lmstudio/config-presets/broken.preset.json': '{"operation": ',
    '.lmstudio/hub/presets/acme/mine/preset.json': '{"name": "Precise", "operation": {"fields": []}}',
    '.cache/lm-studio/config-presets/old.preset.json': fixtureText('lm-studio-old.preset.json'),
    '.cache/lm-studio/config-presets/config.map.json': '{}',
  });
  const { presets, close } = openServices({ home: temporaryHome() });
  onTestFinished(close);
  vi.stubEnv('HOME', home).stubEnv('USERPROFILE', home).stubEnv('GESSO_FIND_MODELS', 'on');
  onTestFinished(() => void vi.unstubAllEnvs());

  const refusals = [expect.stringMatching(/^broken\.preset\.json was not imported\. Line 1/)];
  expect(await importFoundPresets(presets)).toMatchObject({
    imported: [{ name: 'Café helper' }, { name: 'Reviewer' }, { name: 'Precise 2' }],
    refusals,
  });
  expect(await importFoundPresets(presets)).toEqual({ imported: [], refusals });
  vi.stubEnv('GESSO_FIND_MODELS', 'off');
  expect(await findPresetFiles()).toEqual([]);
});
