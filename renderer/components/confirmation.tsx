import type { ReactNode } from 'react';
import { create } from 'zustand';
import { Button } from './button.tsx';
import { Modal } from './modal.tsx';
import { attempt } from './toasts.ts';

interface Question {
  title: string;
  /** What will be lost. */
  text: string;
  /** The label of the button that goes ahead. */
  action: string;
  run: () => Promise<unknown>;
}

const useQuestion = create<{ question: Question | null }>(() => ({ question: null }));

/** Asks before something that cannot be undone. */
export function askFirst(question: Question): void {
  useQuestion.setState({ question });
}

function close(): void {
  useQuestion.setState({ question: null });
}

/** The focus starts on the button that changes nothing, so a stray Enter or space destroys nothing. */
export function Confirmation(): ReactNode {
  const question = useQuestion((state) => state.question);
  if (!question) return null;
  return (
    <Modal title={question.title} className="max-w-md" onClose={close}>
      <p className="overflow-y-auto px-5 pt-4 wrap-anywhere">{question.text}</p>
      <div className="flex justify-end gap-2 p-4">
        <Button data-first size="medium" onClick={close}>
          Keep
        </Button>
        <Button
          look="primary"
          size="medium"
          className="bg-danger!"
          onClick={() => {
            close();
            attempt(question.run);
          }}
        >
          {question.action}
        </Button>
      </div>
    </Modal>
  );
}
