import { useRef, useState, type ReactNode } from 'react';
import { referenceTo } from '../../contract/attachments.ts';
import type { Message } from '../../contract/chats.ts';
import { textOf } from '../../contract/parts.ts';
import { attachedIn, SentFiles } from '../attachments/sent-files.tsx';
import { Button } from '../components/button.tsx';
import { focusAtEnd, PromptBox, PromptInput } from '../components/prompt-box.tsx';
import { useSubmission } from '../components/use-submission.ts';
import { COMPOSER_ID, focusOnceShown, formatKey, hasCommandKey } from '../state/commands.ts';
import { editMessage } from '../state/chat-actions.ts';
import { closeEditor, discardEdit, setEdit, useEdits } from '../state/chat-edits.ts';

/** Takes the place of a message while the user writes another version of it. */
export function MessageEditor({ chatId, message }: { chatId: string; message: Message }): ReactNode {
  const text = useEdits((edits) => edits[message.id]?.text ?? '');
  const root = useRef<HTMLDivElement>(null);
  const isQuestion = message.role === 'user';
  const [files, setFiles] = useState(isQuestion ? attachedIn(message.parts) : []);

  function leave(close: (message: Message) => void): void {
    close(message);
    focusOnceShown(COMPOSER_ID);
  }

  async function save(): Promise<void> {
    const attached = isQuestion ? files.map(referenceTo) : undefined;
    if (isQuestion || text !== textOf(message.parts)) await editMessage(chatId, message.id, text, attached);
    leave(() => setEdit(message, undefined));
  }
  const { ready, error, submit, clearError } = useSubmission(true, 'Not saved.', save);

  return (
    <div
      ref={root}
      className="w-full"
      onKeyDown={(event) => {
        if (event.key !== 'Escape' || event.nativeEvent.isComposing) return;
        event.preventDefault();
        leave(closeEditor);
      }}
    >
      <SentFiles
        files={files}
        onRemove={(file) => {
          setFiles(files.filter((other) => other !== file));
          root.current?.querySelector('textarea')?.focus();
        }}
      />
      <PromptBox error={error}>
        <PromptInput
          ref={focusAtEnd}
          aria-label={isQuestion ? 'Edited message' : 'Edited reply'}
          value={text}
          className="max-h-[60vh] scroll-mb-20"
          onChange={(next) => {
            setEdit(message, { chatId, text: next, open: true });
            clearError();
          }}
          // A reply is a document, in which Enter is a new line.
          submitsOn={isQuestion ? undefined : hasCommandKey}
          onSubmit={submit}
        />
        <div className="flex items-center gap-1.5 pr-2 pb-2 pl-4">
          <p className="flex-1 truncate text-xs text-muted">The original is kept as a version.</p>
          <Button look="quiet" onClick={() => leave(discardEdit)}>
            Cancel
          </Button>
          <Button look="primary" disabled={!ready} onClick={submit}>
            {isQuestion ? 'Send' : 'Save'}
            <span aria-hidden className="text-xs font-normal">
              {isQuestion ? '↵' : formatKey('↵')}
            </span>
          </Button>
        </div>
      </PromptBox>
    </div>
  );
}
