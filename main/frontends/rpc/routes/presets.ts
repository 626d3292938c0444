import { findPresetFiles, importFoundPresets } from '../../../settings/presets/found.ts';
import type { Services } from '../../../services/services.ts';
import { rpc, type Router } from '../rpc.ts';

export function presetsRoutes({ presets }: Services): Router['presets'] {
  return {
    list: rpc.presets.list.handler(({ signal }) => presets.list.watch(signal)),
    ownSettings: rpc.presets.ownSettings.handler(({ input }) => presets.ownSettings(input.model)),
    create: rpc.presets.create.handler(({ input }) => presets.create(input)),
    import: rpc.presets.import.handler(({ input }) =>
      presets.import(input.fileName, Buffer.from(input.base64, 'base64')),
    ),
    countFound: rpc.presets.countFound.handler(async () => (await findPresetFiles()).length),
    importFound: rpc.presets.importFound.handler(() => importFoundPresets(presets)),
    duplicate: rpc.presets.duplicate.handler(({ input }) => presets.duplicate(input.presetId)),
    update: rpc.presets.update.handler(({ input: { presetId, ...fields } }) =>
      presets.update(presetId, fields),
    ),
    choose: rpc.presets.choose.handler(({ input }) =>
      presets.choose(input.model, input.audience, input.presetId),
    ),
  };
}
