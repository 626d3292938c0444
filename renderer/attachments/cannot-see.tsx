import type { ReactNode } from 'react';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { useChatModels } from '../state/model-actions.ts';
import { showModels } from '../state/view.ts';

/** False for a remote model whose server does not say. */
export function useIsBlind(model: string | undefined): boolean {
  return useChatModels().find(({ name }) => name === model)?.vision === false;
}

interface Props {
  model: string;
  /** Whether the images are those of earlier messages, which do not hold up the next. */
  earlier?: boolean;
  onChoose: (model: string) => void;
}

/** Says that a model cannot see, and offers one that can. */
export function CannotSee({ model, earlier = false, onChoose }: Props): ReactNode {
  const seeing = useChatModels().find((other) => other.vision && !('problem' in other && other.problem));
  const action = seeing ? (
    <Button className="max-w-64" onClick={() => onChoose(seeing.name)}>
      <span className="truncate">Use {seeing.name}</span>
    </Button>
  ) : (
    <Button onClick={showModels}>Find a model that can</Button>
  );
  return (
    <Notice level={earlier ? 'info' : 'warning'} className="mb-2" action={action}>
      {model} {earlier ? 'cannot see this chat’s images.' : 'cannot see images.'}
    </Notice>
  );
}
