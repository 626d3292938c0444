import { File, Folder } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { Form, TextInput } from '../components/form.tsx';
import { ADD_MODEL_ID } from '../state/commands.ts';
import { addModel, pickModel } from '../state/model-actions.ts';
import { useRemote } from '../state/remote.ts';

export function AddModel(): ReactNode {
  const onDesktop = useRemote(({ info }) => info?.host === 'desktop');
  // The text stays after it is added, selected, so that a typing mistake can be mended and not retyped.
  const [reference, setReference] = useState('');

  return (
    <div className="flex flex-col gap-2">
      <Form
        className="flex gap-2"
        onSubmit={(form) => {
          addModel(reference.trim());
          form.querySelector('input')?.select();
        }}
      >
        <TextInput
          id={ADD_MODEL_ID}
          aria-label="Hugging Face link or path"
          placeholder="Paste a Hugging Face link, or a path on this computer"
          value={reference}
          className="field h-9 min-w-0 flex-1 rounded-lg px-3"
          onChange={setReference}
        />
        <Button type="submit" size="medium" disabled={reference.trim() === ''}>
          Add
        </Button>
      </Form>
      {onDesktop && (
        <div className="flex gap-1">
          <Button
            look="quiet"
            onClick={() => {
              pickModel('gguf');
            }}
          >
            <File />
            Open a file…
          </Button>
          <Button
            look="quiet"
            onClick={() => {
              pickModel('folder');
            }}
          >
            <Folder />
            Open a folder…
          </Button>
        </div>
      )}
    </div>
  );
}
