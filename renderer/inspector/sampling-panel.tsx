import type { ReactNode } from 'react';
import type { ChatOptions } from '../../contract/chats.ts';
import { CanvasSettingList } from '../settings/canvas-settings.tsx';
import { PresetBar } from '../presets/preset-bar.tsx';
import { changeOptions, useChatOptions } from '../state/chat-options.ts';
import { useChatModels, useCurrentModel } from '../state/model-actions.ts';
import { useInherited } from '../state/presets.ts';
import { TokenPreview } from '../tokens/token-preview.tsx';
import { TraceSettings } from '../tokens/trace-settings.tsx';
import { EditingContext, useUnsent } from '../settings/editing.ts';
import { PanelFooter } from './panel-footer.tsx';
import { OtherSettings, SettingGroups } from '../settings/setting-groups.tsx';
import { SystemPrompt } from '../settings/system-prompt.tsx';

export function SamplingPanel({ chatId }: { chatId: string | null }): ReactNode {
  const options = useChatOptions(chatId);
  const current = useCurrentModel();
  const model = useChatModels().find(({ name }) => name === current);
  const inherited = useInherited(model, options?.preset, { origin: 'request', settings: options?.settings });
  const unsent = useUnsent(model, { ...inherited.settings, ...options?.settings });
  if (!options) return null;

  const { preset, systemPrompt, settings, canvasSettings = {} } = options;
  const change = (changes: Partial<ChatOptions>): void => changeOptions(chatId, { ...options, ...changes });
  const sampling = { settings, onChange: (next: ChatOptions['settings']) => change({ settings: next }) };

  return (
    <EditingContext value={{ owner: 'chat', inherited, unsent }}>
      <TokenPreview settings={{ ...inherited.settings, ...settings }} />
      <div className="flex-1 overflow-y-auto px-5 pt-2">
        <PresetBar
          model={model?.name}
          value={preset}
          own={{ settings, systemPrompt, canvas: canvasSettings }}
          onChange={(next) => change({ preset: next })}
          onSaved={(id) => change({ preset: id, systemPrompt: '', settings: {}, canvasSettings: undefined })}
        />
        <SystemPrompt value={systemPrompt} onChange={(next) => change({ systemPrompt: next })} />
        {inherited.family === 'autoregressive' ? (
          <SettingGroups {...sampling} />
        ) : (
          <>
            <CanvasSettingList
              family={inherited.family}
              settings={canvasSettings}
              onChange={(next) => change({ canvasSettings: next })}
            />
            <OtherSettings {...sampling} />
          </>
        )}
        <TraceSettings />
      </div>
      <PanelFooter
        scope={chatId === null ? 'For new chats' : 'For this chat, from its next reply'}
        changed={Object.keys({ ...settings, ...canvasSettings }).length > 0}
        onReset={() => change({ settings: {}, canvasSettings: undefined })}
        onUndo={() => change({})}
      />
    </EditingContext>
  );
}
