import { type ReactNode, useId } from 'react';
import { asText, type Json } from '../../../machines/json.ts';
import { controlName, type Field } from './field.ts';

/** The controls keep their own values, which `readFields` takes from the form around them. */
export function Fields({ fields }: { fields: readonly Field[] }): ReactNode {
  return fields.map((field) =>
    field.kind === 'choices' ? <Choices key={field.key} field={field} /> : <Labelled key={field.key} field={field} />,
  );
}

function Labelled({ field }: { field: Field }): ReactNode {
  const id = useId();
  const isCheckbox = field.kind === 'checkbox';
  return (
    <div className={isCheckbox ? 'field check' : 'field'}>
      <span>
        <label htmlFor={id}>{field.label}</label>
        {!isCheckbox && !field.required && <span className="muted"> (optional)</span>}
      </span>
      <Control id={id} field={field} />
      {field.help && <small id={`${id}-help`}>{field.help}</small>}
    </div>
  );
}

function Control({ id, field }: { id: string; field: Field }): ReactNode {
  const { kind, required, placeholder, initial, options = [] } = field;
  const named = { id, name: controlName(field), 'aria-describedby': field.help ? `${id}-help` : undefined };
  const typed = { ...named, required, placeholder, defaultValue: asText(initial) };
  switch (kind) {
    case 'checkbox':
      return <input {...named} type="checkbox" defaultChecked={initial === true} />;
    case 'number':
      return <input {...typed} type="number" step="any" />;
    case 'multiline':
      return <textarea {...typed} rows={2} />;
    case 'json':
      return (
        <textarea
          {...typed}
          className="mono"
          rows={3}
          spellCheck={false}
          defaultValue={JSON.stringify(initial, null, 2)}
        />
      );
    case 'choice':
      return (
        <select {...named} required={required} defaultValue={initial === undefined ? '' : options.indexOf(initial)}>
          {initial === undefined && <option value="">Choose…</option>}
          {options.map((option, index) => (
            <option key={JSON.stringify(option)} value={index}>
              {optionText(option)}
            </option>
          ))}
        </select>
      );
    default:
      return (
        <>
          <input {...typed} list={options.length > 0 ? `${id}-options` : undefined} />
          <datalist id={`${id}-options`}>
            {options.map(asText).map((option) => (
              <option key={option} value={option} />
            ))}
          </datalist>
        </>
      );
  }
}

function Choices({ field }: { field: Field }): ReactNode {
  const { label, help, initial, options = [] } = field;
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      {options.map((option, index) => (
        <label key={JSON.stringify(option)} className="option">
          <input
            type="checkbox"
            name={controlName(field)}
            value={index}
            defaultChecked={Array.isArray(initial) && initial.includes(option)}
          />
          {optionText(option)}
        </label>
      ))}
      {help && <small>{help}</small>}
    </fieldset>
  );
}

function optionText(option: Json): string {
  if (typeof option === 'boolean') return option ? 'Yes' : 'No';
  return asText(option) || JSON.stringify(option);
}
