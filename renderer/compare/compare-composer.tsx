import { memo, useId, type ReactNode } from 'react';
import { referenceTo } from '../../contract/attachments.ts';
import type { Contender, Side } from '../../contract/compare.ts';
import { settingsSchema } from '../../contract/settings.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { AttachButton } from '../attachments/attach-button.tsx';
import { CannotSee, useIsBlind } from '../attachments/cannot-see.tsx';
import { Tray, TrayNotices } from '../attachments/tray.tsx';
import { ModelPicker } from '../models/model-picker.tsx';
import { FlagControl } from '../components/flag-control.tsx';
import { focusAtEnd, PromptBox, PromptInput } from '../components/prompt-box.tsx';
import { SubmitButton } from '../components/submit-button.tsx';
import { TypedField } from '../components/typed-field.tsx';
import { useSubmission } from '../components/use-submission.ts';
import { api } from '../connection/connection.ts';
import { PresetPicker } from '../presets/preset-picker.tsx';
import { attachPasted, COMPARE_TRAY, useTray } from '../state/attachments.ts';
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
    <div className="mr-auto flex min-h-7 flex-wrap items-center gap-x-2 pl-2">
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
  const { files, readings } = useTray(COMPARE_TRAY);
  const isBlind = [
    useIsBlind(contenders[0].model, contenders[0].preset),
    useIsBlind(contenders[1].model, contenders[1].preset),
  ];
  const blindSide = files.some((file) => 'hash' in file)
    ? ([0, 1] as const).find((side) => isBlind[side])
    : undefined;

  async function start(): Promise<void> {
    await savePreset();
    await api().compare.start({
      text,
      attached: files.map(referenceTo),
      contenders,
      seed: sameSeed ? seed : null,
    });
  }
  const { ready, error, submit, clearError } = useSubmission(
    (text.trim() !== '' || files.length > 0) && readings.length === 0 && blindSide === undefined && !busy,
    'Not started.',
    start,
  );

  return (
    <div data-takes-files={COMPARE_TRAY}>
      {blindSide !== undefined && (
        <CannotSee
          model={contenders[blindSide].model}
          onChoose={(model) => changeContender(blindSide, { model })}
        />
      )}
      <TrayNotices chatId={COMPARE_TRAY} />
      <PromptBox error={error}>
        <div className="grid border-b @xl:grid-cols-2 @xl:divide-x">
          <Choice side={0} {...contenders[0]} />
          <Choice side={1} {...contenders[1]} />
        </div>
        <Tray chatId={COMPARE_TRAY} />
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
          onPaste={(event) => attachPasted(COMPARE_TRAY, event)}
          onSubmit={submit}
        />
        <div className="flex items-center gap-1 p-2 pt-1">
          <AttachButton chatId={COMPARE_TRAY} />
          <Seed />
          <SubmitButton
            label="Compare them"
            busy={busy}
            ready={ready}
            onClick={busy ? stopComparison : submit}
          />
        </div>
      </PromptBox>
    </div>
  );
});
