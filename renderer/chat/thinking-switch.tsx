import { Switch } from '@base-ui/react/switch';
import { Lightbulb } from 'lucide-react';
import type { ReactNode } from 'react';
import { Hint } from '../components/hint.tsx';
import { withValue } from '../settings/patch.ts';
import { changeOptions, useChatOptions } from '../state/chat-options.ts';
import { useChatModels } from '../state/model-actions.ts';
import { useInherited } from '../state/presets.ts';

/** The chat's `thinking` setting, for a model whose template can turn that on and off. */
export function ThinkingSwitch({
  chatId,
  model,
}: {
  chatId: string | null;
  model: string | undefined;
}): ReactNode {
  const options = useChatOptions(chatId);
  const { settings, thinksByDefault } = useInherited(
    useChatModels().find(({ name }) => name === model),
    options?.preset,
  );
  if (!options || thinksByDefault === undefined) return null;
  const inherited = settings.thinking ?? thinksByDefault;
  const thinks = { ...settings, ...options.settings }.thinking ?? thinksByDefault;

  return (
    <Hint text="Think before answering: slower, but better at hard questions">
      <Switch.Root
        nativeButton
        render={<button type="button" />}
        checked={thinks}
        className="group -ml-1 flex h-8 shrink-0 items-center gap-1.5 rounded-lg px-2 text-muted hover:bg-hover hover:text-ink data-checked:text-ink"
        onCheckedChange={(next) => {
          const own = withValue(options.settings, 'thinking', next === inherited ? undefined : next);
          changeOptions(chatId, { ...options, settings: own });
        }}
      >
        <Lightbulb className="size-4 @md:hidden" />
        <span className="@max-md:sr-only">Thinking</span>
        <span className="flex h-3.5 w-6 rounded-full bg-line-strong p-0.5 transition-colors group-data-checked:bg-accent">
          <Switch.Thumb className="size-2.5 rounded-full bg-raised shadow-xs transition-transform data-checked:translate-x-2.5 dark:bg-ink" />
        </span>
      </Switch.Root>
    </Hint>
  );
}
