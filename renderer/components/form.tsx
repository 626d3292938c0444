import type { ComponentProps, ReactNode } from 'react';

interface FormProps extends Omit<ComponentProps<'form'>, 'onSubmit'> {
  onSubmit: (form: HTMLFormElement) => void;
}

/** A form that never leaves the page. */
export function Form({ onSubmit, ...props }: FormProps): ReactNode {
  return (
    <form
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(event.currentTarget);
      }}
    />
  );
}

export interface InputProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  onChange: (text: string) => void;
}

/** For a name, a path or a number, which the browser should neither complete nor correct. */
export function TextInput({ onChange, ...props }: InputProps): ReactNode {
  return (
    <input
      autoComplete="off"
      spellCheck={false}
      {...props}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}
