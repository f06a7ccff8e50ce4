import type { ButtonHTMLAttributes, ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'good' | 'warn' | 'bad' | 'info';

export interface Parent {
  children?: ComponentChildren;
}

export interface Status {
  readonly tone?: Tone | undefined;
  readonly label: string;
}

interface ButtonProps extends Omit<ButtonHTMLAttributes, 'icon'> {
  kind?: 'primary' | 'danger' | 'quiet' | undefined;
  icon?: IconName;
}

export function Button({ kind, icon, children, ...rest }: ButtonProps): VNode {
  return (
    <button type="button" class={`button ${kind ?? ''} ${children ? '' : 'square'}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function Badge({ tone, label }: Status): VNode {
  return <span class={`badge ${tone ?? ''}`}>{label}</span>;
}

interface PageProps extends Parent {
  title: string;
  parent?: { label: string; href: string };
  status?: Status | undefined;
  subtitle?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Page({ title, parent, status, subtitle, actions, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · Highwater`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        <div class="page-title">
          {parent && (
            <a class="crumb" href={parent.href}>
              <Icon name="left" />
              {parent.label}
            </a>
          )}
          <div class="row">
            <h1>{title}</h1>
            {status && <Badge {...status} />}
          </div>
          {subtitle && <p class="muted">{subtitle}</p>}
        </div>
        <div class="row">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({
  title,
  tools,
  children,
}: Parent & { title?: string; tools?: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      {title && (
        <header class="card-head">
          <h2>{title}</h2>
          <div class="row">{tools}</div>
        </header>
      )}
      {children}
    </section>
  );
}

export function Stat({ label, value, tone, children }: Parent & Status & { value: string }): VNode {
  return (
    <section class={`card stat ${tone ?? ''}`} aria-label={label}>
      <span class="muted">{label}</span>
      <strong>
        {tone && <Icon name={tone} />}
        {value}
      </strong>
      <small class="muted">{children}</small>
    </section>
  );
}

export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface ControlProps<Value> {
  label: string;
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

interface ChoiceProps<Value extends string> extends ControlProps<Value> {
  /** The label of each value's button. */
  options: Readonly<Record<Value, string>>;
  /** With this, the buttons show icons, and their labels become tooltips. */
  iconOf?(value: Value): IconName;
}

/** A row of buttons, one of which is pressed. */
export function Choice<Value extends string>(props: ChoiceProps<Value>): VNode {
  const { label, value: chosen, options, iconOf, onChange } = props;
  return (
    <fieldset class="choice" aria-label={label}>
      {(Object.keys(options) as Value[]).map((value) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === chosen}
          aria-label={options[value]}
          title={iconOf && options[value]}
          onClick={() => onChange(value)}
        >
          {iconOf ? <Icon name={iconOf(value)} /> : options[value]}
        </button>
      ))}
    </fieldset>
  );
}

export function Search({ label, value, onChange }: ControlProps<string>): VNode {
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

/** Whether the text matches what was typed into a search box. */
export function matches(search: string, text: string): boolean {
  return text.toLowerCase().includes(search.trim().toLowerCase());
}

/** A bar that shows a part of a whole. The numbers themselves must stand beside it. */
export function Meter({ part, whole }: { part: number | null; whole: number | null }): VNode {
  return (
    <div class="bar">
      <i class="key-committed" style={{ width: `${(100 * (part ?? 0)) / (whole || 1)}%` }} />
    </div>
  );
}
