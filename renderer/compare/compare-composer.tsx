import { memo, useId, type ReactNode } from 'react';
import type { Contender, Side } from '../../contract/compare.ts';
import { settingsSchema } from '../../contract/settings.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { ModelPicker } from '../models/model-picker.tsx';
import { FlagControl } from '../components/flag-control.tsx';
import { focusAtEnd, PromptBox, PromptInput } from '../components/prompt-box.tsx';
import { SubmitButton } from '../components/submit-button.tsx';
import { TypedField } from '../components/typed-field.tsx';
import { useSubmission } from '../components/use-submission.ts';
import { api } from '../connection/connection.ts';
import { PresetPicker } from '../presets/preset-picker.tsx';
import { COMPOSER_ID } from '../state/commands.ts';
import { useChatModels, useCurrentModel } from '../state/model-actions.ts';
import { savePreset, unlessDeleted, usePresets } from '../state/presets.ts';
import { changeContender, stopComparison, useSetup } from '../state/comparison.ts';

function Choice({ side, model, preset }: Contender & { side: Side }): ReactNode {
  const letter = side === 0 ? 'A' : 'B';
  return (
    <div
      role="group"
      aria-label={`Side ${letter}`}
      className="flex min-w-0 items-center gap-0.5 py-0.5 pr-2 pl-4 @xl:py-1.5"
    >
      <span className="pr-1 font-semibold text-accent">{letter}</span>
      <ModelPicker
        models={useChatModels()}
        current={model}
        onChoose={(name) => changeContender(side, { model: name })}
      />
      <PresetPicker
        model={model}
        value={preset}
        side="top"
        className="max-w-1/2 shrink-0 rounded-lg px-2 text-muted hover:bg-hover hover:text-ink data-popup-open:bg-hover"
        onChange={(next) => changeContender(side, { preset: next })}
      />
    </div>
  );
}

function Seed(): ReactNode {
  const id = useId();
  const { sameSeed, seed } = useSetup();
  return (
    <div className="flex min-h-7 flex-wrap items-center gap-x-2 pl-2">
      <FlagControl id={id} value={sameSeed} onChange={(next) => useSetup.setState({ sameSeed: next })} />
      <label htmlFor={id}>Same seed</label>
      <span id={`${id}-help`} hidden>
        With the same seed, the replies part only where their settings or models make them.
      </span>
      {sameSeed && (
        <>
          <label htmlFor={`${id}-seed`} className="sr-only">
            Seed
          </label>
          <TypedField
            id={`${id}-seed`}
            label="Seed"
            text={seed < 0 ? '' : String(seed)}
            placeholder="Random"
            className="ml-1 w-28"
            parse={(text) => parseNumber(text.trim() || '-1', settingsSchema.shape.seed)}
            onCommit={(next) => useSetup.setState({ seed: next })}
          />
        </>
      )}
    </div>
  );
}

/** The prompt stays after it is sent, to be tried again with another choice. */
export const CompareComposer = memo(function CompareComposer({ busy }: { busy: boolean }): ReactNode {
  const { text, contenders: chosen, sameSeed, seed } = useSetup();
  const [models, current = '', presets] = [useChatModels(), useCurrentModel(), usePresets()];
  const settle = ({ model, preset }: Partial<Contender>): Contender => ({
    model: models.find(({ name }) => name === model)?.name ?? current,
    preset: unlessDeleted(presets, preset),
  });
  const contenders: [Contender, Contender] = [settle(chosen[0]), settle(chosen[1])];

  async function start(): Promise<void> {
    await savePreset();
    await api().compare.start({ text, contenders, seed: sameSeed ? seed : null });
  }
  const { ready, error, submit, clearError } = useSubmission(
    text.trim() !== '' && !busy,
    'Not started.',
    start,
  );

  return (
    <PromptBox error={error}>
      <div className="grid border-b @xl:grid-cols-2 @xl:divide-x">
        <Choice side={0} {...contenders[0]} />
        <Choice side={1} {...contenders[1]} />
      </div>
      <PromptInput
        ref={focusAtEnd}
        id={COMPOSER_ID}
        aria-label="Prompt"
        placeholder="One prompt for both"
        value={text}
        className="max-h-[25vh]"
        onChange={(next) => {
          useSetup.setState({ text: next });
          clearError();
        }}
        onSubmit={submit}
      />
      <div className="flex items-center justify-between gap-2 p-2 pt-1">
        <Seed />
        <SubmitButton
          label="Compare them"
          busy={busy}
          ready={ready}
          onClick={busy ? stopComparison : submit}
        />
      </div>
    </PromptBox>
  );
});
