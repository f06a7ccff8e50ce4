class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

function render(value: unknown): string {
  if (value instanceof Markup) return value.text;
  if (Array.isArray(value)) return value.map(render).join('');
  return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Escapes every value, except the results of other `html` templates. */
export const html = (parts: TemplateStringsArray, ...values: unknown[]) =>
  new Markup(String.raw({ raw: parts }, ...values.map(render)));
