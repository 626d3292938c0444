import type { ReactNode } from 'react';
import { LOAD_OPTIONS, loadValue } from '../../contract/load-options.ts';
import type { PresetReference } from '../../contract/presets.ts';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { useChatModels } from '../state/model-actions.ts';
import { useInherited } from '../state/presets.ts';
import { showModels } from '../state/view.ts';

/** False for a remote model whose server does not say. */
export function useIsBlind(name: string | undefined, preset: PresetReference): boolean {
  const model = useChatModels().find((other) => other.name === name);
  const { load } = useInherited(model, preset);
  if (!model || 'engine' in model) return model?.vision === false;
  return !model.vision || !loadValue(load, 'vision');
}

interface Props {
  model: string;
  /** Whether the images are those of earlier messages, which do not hold up the next. */
  earlier?: boolean;
  onChoose: (model: string) => void;
}

/** Says that a model cannot see, and offers one that can. */
export function CannotSee({ model, earlier = false, onChoose }: Props): ReactNode {
  const able = useChatModels().filter((other) => other.vision && !('problem' in other && other.problem));
  const isTurnedOff = able.some(({ name }) => name === model);
  const seeing = isTurnedOff ? undefined : able[0];
  const action = seeing ? (
    <Button className="max-w-64" onClick={() => onChoose(seeing.name)}>
      <span className="truncate">Use {seeing.name}</span>
    </Button>
  ) : (
    <Button onClick={showModels}>{isTurnedOff ? 'Models' : 'Find a model that can'}</Button>
  );
  return (
    <Notice level={earlier ? 'info' : 'warning'} className="mb-2" action={action}>
      {model} cannot see {earlier ? 'this chat’s images' : 'images'}
      {isTurnedOff && ` while ${LOAD_OPTIONS.vision.label} is off in its load options`}.
    </Notice>
  );
}
