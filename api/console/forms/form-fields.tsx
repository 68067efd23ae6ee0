import './form.css';
import { Plus, X } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { Button, IconButton } from '../ui/button.tsx';
import { shieldFromSecondClick } from '../ui/shield.ts';
import type { Control, Field, Option, Selector } from './form-field.ts';

export interface FormState {
  /** Problems are not shown until the user has tried to send the form. */
  showsProblems: boolean;
  enter(id: string, entry: string | readonly string[]): void;
}

interface Props {
  field: Field;
  form: FormState;
}

export function FormFields({ fields, form }: { fields: readonly Field[]; form: FormState }): ReactNode {
  return fields.map((field) => <FormField key={field.id} field={field} form={form} />);
}

function FormField({ field, form }: Props): ReactNode {
  const id = useId();
  const { label, control, help, selectors, isRequired, leaveEmpty } = field;
  const problem = form.showsProblems ? field.problem : undefined;
  const remark = field.remark ?? (isRequired || control.kind === 'checkbox' ? undefined : 'optional');
  const name = remark && <span className="muted"> ({remark})</span>;
  const notes = (help || problem) && (
    <div id={`${id}-notes`} className="field-notes">
      {problem && <p className="error">{problem}</p>}
      {help && <small>{help}</small>}
    </div>
  );
  const described = { 'aria-describedby': notes ? `${id}-notes` : undefined, 'aria-invalid': problem !== undefined };
  const pickers = <Selectors selectors={selectors} of={label} form={form} />;

  if (control.kind === 'fixed' && selectors.length === 0) return null;
  if (control.kind === 'fixed' || control.kind === 'choices' || 'fields' in control) {
    return (
      <fieldset
        className="field form-group"
        tabIndex={-1}
        aria-describedby={described['aria-describedby']}
        data-invalid={problem !== undefined}
      >
        <legend>
          {label}
          {name}
        </legend>
        {notes}
        {pickers}
        <Members field={field} form={form} />
      </fieldset>
    );
  }
  return (
    <div className={control.kind === 'checkbox' && selectors.length === 0 ? 'field check' : 'field'}>
      <span>
        <label id={`${id}-label`} htmlFor={id}>
          {label}
        </label>
        {name}
      </span>
      {pickers}
      <Input attributes={{ id, ...described }} control={control} field={field} form={form} />
      {notes}
      {/* Few fields are meant to be empty, so this is offered only once the form has been refused for this one. */}
      {leaveEmpty && (problem !== undefined || leaveEmpty.isChecked) && (
        <label className="option">
          <input
            type="checkbox"
            aria-describedby={`${id}-label`}
            checked={leaveEmpty.isChecked}
            onChange={({ target }) => form.enter(leaveEmpty.id, String(target.checked))}
          />
          Leave this empty
        </label>
      )}
    </div>
  );
}

export function Selectors({ selectors, of, form }: { selectors: Selector[]; of: string; form: FormState }): ReactNode {
  return selectors.map(({ id, options, chosen }) => (
    <select
      key={id}
      aria-label={`Kind of ${of}`}
      value={chosen}
      onChange={({ target }) => form.enter(id, target.value)}
    >
      <Options options={options} />
    </select>
  ));
}

function Options({ options }: { options: Option[] }): ReactNode {
  return options.map(({ id, label }) => (
    <option key={id} value={id}>
      {label}
    </option>
  ));
}

function Input({
  attributes,
  control,
  field,
  form,
}: Props & { attributes: { id: string }; control: Control }): ReactNode {
  const onChange = ({ target }: { target: { value: string } }): void => form.enter(field.id, target.value);
  const common = { ...attributes, 'aria-required': field.isRequired, onChange };
  switch (control.kind) {
    case 'checkbox':
      return (
        <input
          {...attributes}
          type="checkbox"
          checked={control.isChecked}
          onChange={({ target }) => form.enter(field.id, String(target.checked))}
        />
      );
    case 'choice':
      return (
        <select {...common} value={control.chosen}>
          <option value="">{field.isRequired ? 'Choose…' : 'None'}</option>
          <Options options={control.options} />
        </select>
      );
    case 'text':
      return <textarea {...common} rows={1} placeholder={field.placeholder} value={control.text} />;
    case 'json':
      return (
        <textarea
          {...common}
          className="mono tall"
          rows={3}
          spellCheck={false}
          placeholder={field.placeholder}
          value={control.text}
        />
      );
    // A browser's own number control would give empty text for what it cannot read, and so drop it unseen.
    case 'number':
    case 'line':
      return (
        <>
          <input
            {...common}
            list={`${attributes.id}-options`}
            autoComplete="off"
            placeholder={field.placeholder}
            value={control.text}
          />
          {control.suggestions && (
            <datalist id={`${attributes.id}-options`}>
              <Options options={control.suggestions.map((text) => ({ id: text, label: text }))} />
            </datalist>
          )}
        </>
      );
    default:
      return null;
  }
}

function Members({ field: { id, label, control }, form }: Props): ReactNode {
  switch (control.kind) {
    case 'choices': {
      const { options, chosen } = control;
      const toggle = (toggled: string): void =>
        form.enter(
          id,
          options.flatMap((option) => (chosen.includes(option.id) !== (option.id === toggled) ? option.id : [])),
        );
      return options.map((option) => (
        <label key={option.id} className="option">
          <input type="checkbox" checked={chosen.includes(option.id)} onChange={() => toggle(option.id)} />
          {option.label}
        </label>
      ));
    }
    case 'group': {
      const adds = control.toggle === 'add';
      return (
        <div className="stack">
          <FormFields fields={control.fields} form={form} />
          {control.toggle && (
            <Button icon={adds ? Plus : X} onClick={() => form.enter(id, String(adds))}>
              {adds ? 'Add' : 'Remove'} {label}
            </Button>
          )}
        </div>
      );
    }
    case 'list': {
      const { fields, itemIds, canAdd } = control;
      // A new item must not show what was entered in one that has been removed, so its id is new too.
      const add = (): void => form.enter(id, [...itemIds, `new ${crypto.getRandomValues(new Uint32Array(1))}`]);
      const remove = (index: number): void => {
        shieldFromSecondClick();
        form.enter(id, itemIds.toSpliced(index, 1));
      };
      return (
        <div className="stack">
          {fields.map((item, index) => (
            <div key={itemIds[index]} className="form-item">
              <FormField field={item} form={form} />
              <IconButton icon={X} label={`Remove ${item.label}`} onClick={() => remove(index)} />
            </div>
          ))}
          {canAdd && (
            <Button icon={Plus} onClick={add}>
              Add to {label}
            </Button>
          )}
        </div>
      );
    }
    default:
      return null;
  }
}
