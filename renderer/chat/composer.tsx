import { useEffect, useRef, type ReactNode } from 'react';
import { presetInUse } from '../../contract/presets.ts';
import { AttachButton } from '../attachments/attach-button.tsx';
import { CannotSee, useIsBlind } from '../attachments/cannot-see.tsx';
import { Tray, TrayNotices } from '../attachments/tray.tsx';
import { useCost } from '../attachments/use-cost.ts';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { focusAtEnd, PromptBox, PromptInput } from '../components/prompt-box.tsx';
import { SubmitButton } from '../components/submit-button.tsx';
import { useSubmission } from '../components/use-submission.ts';
import { ModelPicker } from '../models/model-picker.tsx';
import { PresetPicker } from '../presets/preset-picker.tsx';
import { attachPasted, useTray } from '../state/attachments.ts';
import { sendDraft, stopReply } from '../state/chat-actions.ts';
import { changeOptions, useChatOptions } from '../state/chat-options.ts';
import { COMPOSER_ID } from '../state/commands.ts';
import { draftOf, setDraft, useDrafts } from '../state/drafts.ts';
import { chooseModel, useChatModels, useCurrentModel } from '../state/model-actions.ts';
import { useOpenChat } from '../state/open-chat.ts';
import { usePresets } from '../state/presets.ts';
import { useRemote } from '../state/remote.ts';
import { showModels } from '../state/view.ts';
import { ContextMeter } from './context-meter.tsx';
import { LoadProgress } from './load-progress.tsx';
import { ThinkingSwitch } from './thinking-switch.tsx';

/** A preset that steers the next reply is always in sight. A newcomer, who has none, meets nothing here. */
function ActivePreset({ chatId, model }: { chatId: string | null; model: string | undefined }): ReactNode {
  const options = useChatOptions(chatId);
  const list = usePresets();
  if (!options || !presetInUse(list, { model: model ?? null, audience: 'app', preset: options.preset }))
    return null;
  return (
    <PresetPicker
      model={model}
      value={options.preset}
      side="top"
      className="-ml-1 max-w-44 rounded-lg px-2 text-muted hover:bg-hover hover:text-ink data-popup-open:bg-hover"
      onChange={(preset) => changeOptions(chatId, { ...options, preset })}
    />
  );
}

/** A failed load, unless the last reply already says the same. */
function LoadFailure(): ReactNode {
  const error = useRemote(({ engine }) => (engine.state === 'failed' ? engine.error : null));
  const told = useOpenChat(({ chat }) => chat?.messages.at(-1)?.status === 'failed');
  if (error === null || told) return null;
  return (
    <Notice level="error" className="mb-2" action={<Button onClick={showModels}>Models</Button>}>
      {error}
    </Notice>
  );
}

export function Composer({ chatId }: { chatId: string | null }): ReactNode {
  const input = useRef<HTMLTextAreaElement>(null);
  const text = useDrafts((drafts) => draftOf(drafts, chatId));
  const models = useChatModels();
  const model = useCurrentModel();
  const replying = useOpenChat(({ stream }) => stream !== null);
  const { files, readings } = useTray(chatId);
  const cost = useCost(chatId, model);
  const isBlind = useIsBlind(model, useChatOptions(chatId)?.preset);
  const hasImage = files.some((file) => 'hash' in file);
  const hadImage = useOpenChat(({ chat }) =>
    chat?.messages.some(({ role, parts }) => role === 'user' && parts.some(({ type }) => type === 'image')),
  );
  const isWhole = (text.trim() !== '' || files.length > 0) && readings.length === 0;
  const { ready, error, submit, clearError } = useSubmission(
    isWhole && !cost.overflows && !(isBlind && hasImage) && !replying,
    'Not sent.',
    async () => {
      if (!(await cost.willOverflow())) await sendDraft(chatId);
    },
  );

  useEffect(() => {
    // Someone who is moving through the chat list by keyboard keeps their place in it.
    if (!document.activeElement?.closest('[data-works]')) focusAtEnd(input.current);
  }, []);

  return (
    <div data-takes-files={chatId ?? ''}>
      <LoadFailure />
      {model !== undefined && isBlind && (hasImage || hadImage) && (
        <CannotSee model={model} earlier={!hasImage} onChoose={chooseModel} />
      )}
      <TrayNotices chatId={chatId} cost={cost} />
      <PromptBox error={error}>
        <Tray chatId={chatId} cost={cost} />
        <PromptInput
          ref={input}
          id={COMPOSER_ID}
          aria-label="Message"
          placeholder={chatId === null ? 'Ask anything' : 'Reply'}
          value={text}
          className="max-h-[40vh]"
          onChange={(next) => {
            setDraft(chatId, next);
            clearError();
          }}
          onPaste={(event) => attachPasted(chatId, event)}
          onSubmit={submit}
        />
        <div className="@container flex items-center gap-2 px-2 pb-2">
          <div className="flex min-w-0 items-center">
            <AttachButton chatId={chatId} />
            <ModelPicker models={models} current={model} onChoose={chooseModel} />
          </div>
          <ThinkingSwitch chatId={chatId} model={model} />
          {model !== undefined && !replying && <LoadProgress model={model} />}
          <ActivePreset chatId={chatId} model={model} />
          <span className="-ml-2 flex-1" />
          <ContextMeter chatId={chatId} model={model} />
          <SubmitButton
            label="Send"
            busy={replying}
            ready={ready}
            onClick={() => {
              if (replying) stopReply();
              else submit();
              input.current?.focus();
            }}
          />
        </div>
      </PromptBox>
    </div>
  );
}
